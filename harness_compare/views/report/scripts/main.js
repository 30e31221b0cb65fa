// Draws the page from its URL, and turns what the reader does into a new URL.

// Each view loads what it needs, and gives a function that draws it at once.
const VIEWS = [
  { prepare: showChoice, keys: ["needs"], there: one("#matrix") },
  { prepare: showComparison, keys: ["a", "b"], there: one("#compare") },
  { prepare: showEvidence, keys: ["cell", "probe"], there: true },
].filter((view) => view.there);

async function draw() {
  const [state, fragment] = [picked(), location.hash];
  document.body.ariaBusy = true;
  showTicks(state.needs);
  const share = (view) => JSON.stringify(view.keys.map((key) => state[key]));
  const stale = VIEWS.filter((view) => view.shown !== share(view));
  const prepared = await Promise.all(stale.map((view) => view.prepare(state)));
  if (fragment !== location.hash) return;
  for (const [place, view] of stale.entries()) {
    prepared[place]();
    view.shown = share(view);
  }
  document.body.ariaBusy = false;
}

function jump(id) {
  const section = document.getElementById(id);
  section?.scrollIntoView();
  section?.focus({ preventScroll: true });
}

document.addEventListener("click", ({ target }) => {
  const control = target.closest("button, input");
  const { needs, cell, probe, a, b, jump: section } = control?.dataset ?? {};
  if (needs) toggleNeeds(needsOf(control));
  if (cell) pick({ cell, probe });
  if (a) pick({ a, b });
  if (a || section) jump(section ?? "compare");
  if (control?.id === "clear") pick({ needs: [] });
});

for (const select of all("#compare select")) {
  select.onchange = () => pick({ [select.id]: select.value });
}

for (const part of all("details[data-part]")) {
  const build = async () => {
    part.ontoggle = null;
    part.append(rendered(await unpack(Number(part.dataset.part))));
  };
  if (part.open) await build();
  else part.ontoggle = build;
}

one("#theme").onclick = () => {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
};

if (one("#matrix")) {
  wireKeys(one("#matrix"));
  wireScrolling(one("#grid"), one("#matrix"));
}
wireDialog();
addEventListener("popstate", draw);
await draw();

// A link that someone sent opens at what it is about. A reload keeps its own place.
if (performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  const { needs, cell, a, b } = picked();
  if (!cell && a && b) jump("compare");
  else if (!cell && needs.length) jump("choose");
}
