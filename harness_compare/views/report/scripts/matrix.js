// The matrix: its ticks, what it dims, and its keys.

const needsOf = (control) => control.dataset.needs.split(",");

function toggleNeeds(own) {
  const { needs } = picked();
  const met = own.every((need) => needs.includes(need));
  const wanted = (need) => (own.includes(need) ? !met : needs.includes(need));
  pick({ needs: [...NEEDS.keys()].filter(wanted) });
}

function showTicks(needs) {
  for (const control of all("[data-needs]")) {
    const ticked = needsOf(control).map((need) => needs.includes(need));
    const whole = ticked.every(Boolean);
    if (control.type === "button") control.ariaPressed = whole;
    else Object.assign(control, { checked: whole, indeterminate: !whole && ticked.includes(true) });
  }
}

// Where a configuration misses a need, its own answer takes the cell: another one's yes is no help.
const asDrawn = new WeakMap();

function showAnswer(sign, name, answer) {
  const { textContent, className, ariaLabel, dataset } = sign;
  if (!asDrawn.has(sign)) asDrawn.set(sign, [{ textContent, className, ariaLabel }, dataset.cell]);
  const [own, cell] = asDrawn.get(sign);
  const missed = answer && {
    textContent: answer.brief,
    className: `sign missed ${answer.tone}`,
    ariaLabel: `${name}, ${sign.closest("tr").dataset.need}: ${answer.text}`,
  };
  Object.assign(sign, missed ?? own);
  if (cell) dataset.cell = missed && CONFIGURATIONS.has(name) ? name : cell;
}

function markMatrix(needs, candidates) {
  const rows = all("#matrix .need");
  for (const row of rows) row.classList.toggle("ticked", needs.includes(row.dataset.need));
  for (const header of all("#matrix th[data-harness]")) {
    // A remedy has a column where its plain form did not run, and stands only for itself there.
    const best = candidates.find((each) =>
      [each.framework, each.name].includes(header.dataset.harness),
    );
    const { sign = "", tone = "dim", title = "" } = best?.group ?? {};
    const mark = { textContent: sign, className: `standing ${tone}`, title };
    Object.assign(header.querySelector(".standing"), mark);
    for (const row of rows) {
      const [cell, { need }] = [row.cells[header.cellIndex], row.dataset];
      const missed = best?.unmet.find((each) => each.need === need);
      const counts = needs.includes(need) && (missed || !best?.misses);
      cell.classList.toggle("dimmed", needs.length > 0 && !counts);
      if (missed || asDrawn.has(cell.firstChild))
        showAnswer(cell.firstChild, best?.name, missed?.answer);
    }
  }
}

// The whole matrix is one tab stop, which follows the focus.
function wireKeys(matrix) {
  const rows = all("tr:has(input)", matrix).map((row) => all("input, button", row));
  let [stop, column] = [rows[0][0], 0];
  stop.tabIndex = 0;
  matrix.addEventListener("focusin", ({ target }) => {
    stop.tabIndex = -1;
    stop = Object.assign(target, { tabIndex: 0 });
    // A theme's row has one box, and passing through it keeps the column.
    const row = rows.find((controls) => controls.includes(stop));
    if (row.length > 1) column = row.indexOf(stop);
  });
  matrix.addEventListener("keydown", (event) => {
    const at = rows.findIndex((controls) => controls.includes(stop));
    const to = {
      ArrowUp: [at - 1, column],
      ArrowDown: [at + 1, column],
      ArrowLeft: [at, column - 1],
      ArrowRight: [at, column + 1],
      PageUp: [at - 8, column],
      PageDown: [at + 8, column],
      Home: [event.ctrlKey ? 0 : at, 0],
      End: [event.ctrlKey ? Infinity : at, Infinity],
    }[event.key];
    // Alt or Cmd with an arrow is the browser's Back and Forward.
    if (!to || event.altKey || event.metaKey) return;
    event.preventDefault();
    const within = (list, place) => list[Math.max(0, Math.min(place, list.length - 1))];
    const next = within(within(rows, to[0]), to[1]);
    next.focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest", inline: "nearest" });
  });
}

// Labels stick to the nearest scrolling box, so the matrix gets one only when it is too wide.
function wireScrolling(grid, matrix) {
  const fit = () => {
    grid.classList.toggle("scrolls", matrix.offsetWidth > grid.offsetWidth);
    grid.style.setProperty("--head", `${matrix.tHead.offsetHeight}px`);
  };
  fit();
  addEventListener("resize", fit);
}
