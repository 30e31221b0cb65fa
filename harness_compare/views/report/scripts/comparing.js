// Two configurations side by side. As in views/profiles.py, a label counts only if both have it.

// An entry is a label, the value that is compared, and what is shown of it.
function differing(first, second) {
  const others = new Map(second.map((entry) => [entry[0], entry]));
  return first
    .map((entry) => [entry, others.get(entry[0])])
    .filter(([entry, other]) => other && other[1] !== entry[1]);
}

function versus(id, sides, rows) {
  const head = element("tr", element("td"), sides.map(({ title }) => element("th", title)));
  const table = element("table.versus", element("thead", head), element("tbody", rows));
  table.dataset.differs = id;
  return rows.length > 0 && table;
}

function row(label, heading, cells) {
  const made = element("tr", Object.assign(element("th", heading), { scope: "row" }), cells);
  made.dataset.label = label;
  return made;
}

function answersTable(sides) {
  const rows = differing(...sides.map(({ answers }) => answers)).map((pair) => {
    const probe = pair[0][0];
    const cells = pair.map(([, , words, tone], side) =>
      element(`td.${tone}`, button("button.link", { cell: sides[side].name, probe }, words)),
    );
    return row(probe, NEEDS.get(probe).title, cells);
  });
  return versus("answers", sides, rows);
}

function factsTable(id, sides, tables) {
  const rows = differing(...tables).map((pair) => {
    const most = Math.max(...pair.map(([, value]) => (typeof value === "number" ? value : NaN)));
    const cells = pair.map(([, value, text]) => {
      const bar = most > 0 && value > 0 && element("i");
      if (bar) bar.style.width = `${(100 * value) / most}%`;
      return element("td", text, bar && element("div.track", bar));
    });
    return row(pair[0][0], pair[0][0], cells);
  });
  return versus(id, sides, rows);
}

function requestTables(sides) {
  const others = new Map(sides[1].requests);
  return sides[0].requests.map(([name, facts]) => {
    const table = factsTable(`requests: ${name}`, sides, [facts, others.get(name) ?? []]);
    if (table) table.tHead.rows[0].cells[0].append(element("b", name));
    return table;
  });
}

async function codePanes(sides) {
  const files = sides.map(({ code }) => new Map(code));
  const names = [...new Set(files.flatMap((own) => [...own.keys()]))];
  const changed = names.filter((name) => files[0].get(name) !== files[1].get(name));
  const panes = changed.map(async (name, place) => {
    const sources = await Promise.all(files.map((own) => own.has(name) && unpack(own.get(name))));
    const shown = () =>
      sideBySide(sides.map(({ title }, side) => ({ title, lines: sources[side] || null })));
    const only = !sources.every(Boolean) && sides[sources.findIndex(Boolean)].title;
    const summary = [element("code", name), only && element("small", ` only in ${only}`)];
    const made = folded(summary, shown, place === 0);
    made.dataset.file = name;
    return made;
  });
  return Promise.all(panes);
}

async function differences(names) {
  const loading = names.map(async (name) => {
    const { title, profile } = CONFIGURATIONS.get(name);
    return { name, title, ...(await unpack(profile)) };
  });
  const sides = await Promise.all(loading);
  const part = (title, key, content) => {
    const labels = sides.map((side) => side[key].map(([label]) => label));
    const inBoth = labels[0].some((label) => labels[1].includes(label));
    const none = inBoth ? "Nothing differs that was measured for both." : "Not measured for both.";
    return [element("h3", title), present([content]).length ? content : element("p.dim", none)];
  };
  const facts = (key) => factsTable(key, sides, sides.map((side) => side[key]));
  return [
    sides.map(({ title, remedy }) => remedy && element("p", element("b", title), `: ${remedy}`)),
    part("Answers", "answers", answersTable(sides)),
    part("Cost", "cost", facts("cost")),
    part("Requests", "requests", requestTables(sides)),
    part("How it is built", "mechanisms", facts("mechanisms")),
    part("Code", "code", await codePanes(sides)),
    element("h3", "The same in a terminal"),
    command([DATA.explain, ...names.map(quoted)].join(" ")),
  ];
}

async function showComparison({ a, b }) {
  const content = a && b && (a === b ? element("p", "That is the same one twice.") : await differences([a, b]));
  return () => {
    [one("#a").value, one("#b").value] = [a, b];
    fill(one("#differences"), content);
  };
}
