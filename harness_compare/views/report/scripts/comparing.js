// Two configurations side by side. As in views/profiles.py, a label counts only if both have it.

// An entry is a label, the value that is compared, and what is shown of it.
function differing(first, second) {
  const others = new Map(second.map((entry) => [entry[0], entry]));
  return first
    .map((entry) => [entry, others.get(entry[0])])
    .filter(([entry, other]) => other && other[1] !== entry[1]);
}

function versus(id, sides, rows) {
  const head = element(
    "tr",
    element("td"),
    sides.map(({ title }) => element("th", title)),
  );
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

// Each of the two lists has a name and a number in the store. Equal texts have the same number.
function unequal(lists) {
  const [first, second] = lists.map((list) => new Map(list));
  return [...new Set([...first.keys(), ...second.keys()])]
    .map((name) => [name, first.get(name), second.get(name)])
    .filter(([, ours, theirs]) => ours !== theirs);
}

function unequalTexts(sides) {
  const [others, told] = [new Map(sides[1].texts), new Set()];
  return (
    sides[0].texts
      .flatMap(([task, own]) =>
        (others.has(task) ? unequal([own, others.get(task)]) : []).map((entry) => [task, entry]),
      )
      // Approving and rejecting send mostly the same text, which is told once.
      .filter(([, entry]) => !told.has(String(entry)) && told.add(String(entry)))
      .map(([task, [role, ...numbers]]) => [`${task}, ${role}`, ...numbers])
  );
}

async function panes(id, sides, entries) {
  const loading = entries.map(async ([name, ...numbers]) => {
    const texts = await Promise.all(
      numbers.map((each) => (each === undefined ? null : unpack(each))),
    );
    const shown = () => sideBySide(sides.map(({ title }, side) => ({ title, lines: texts[side] })));
    const only = texts.includes(null) && sides[texts.findIndex(Boolean)].title;
    const summary = [element("code", name), only && element("small", ` only in ${only}`)];
    const made = folded(summary, shown, id === "code" && name === entries[0][0]);
    made.dataset.label = name;
    return made;
  });
  const list = element("div", await Promise.all(loading));
  list.dataset.differs = id;
  return entries.length > 0 && list;
}

function besidesTheAnswers(sides) {
  const answers = sides.map((side) => new Map(side.answers));
  const lacking = [...answers[0]].filter(
    ([need, said]) => said !== "yes" && answers[1].get(need) === said,
  );
  const titles = lacking.map(([need]) => `“${NEEDS.get(need).title}”`);
  const alone = answers.map((own, side) =>
    [...own.keys()].filter((need) => !answers[1 - side].has(need)),
  );
  return [
    titles.length > 0 && element("p", `Neither has a yes for ${titles.join(", ")}.`),
    alone.map(
      ({ length }, side) =>
        length > 0 && element("p.dim", `Probes that only ${sides[side].title} faced: ${length}.`),
    ),
  ];
}

async function differences(names) {
  const loading = names.map(async (name) => {
    const { title, violations, profile } = CONFIGURATIONS.get(name);
    return { name, title, violations, ...(await unpack(profile)) };
  });
  const sides = await Promise.all(loading);
  const both = (key) => sides.map((side) => side[key]);
  const part = (title, key, content) => {
    const lacking = sides.filter((side) => !side[key].length).map((side) => side.title);
    const none = lacking.length
      ? `Not measured for ${lacking.join(" or ")}.`
      : "Nothing differs that was measured for both.";
    return [element("h3", title), present([content]).length ? content : element("p.dim", none)];
  };
  const facts = (key) => factsTable(key, sides, both(key));
  const requests =
    sides[0].isAgent === sides[1].isAgent
      ? [requestTables(sides), await panes("texts", sides, unequalTexts(sides))]
      : element("p.dim", "They do not compare: your agent has a task and tools of its own.");
  const files = both("code").every((own) => own.length) ? unequal(both("code")) : [];
  return [
    sides.map(({ title, remedy, violations }) => [
      remedy && element("p", element("b", title), `: ${remedy}`),
      violations.map((text) => element("p.bad", element("b", title), `: ${text}`)),
    ]),
    part("Answers", "answers", answersTable(sides)),
    besidesTheAnswers(sides),
    part("Cost", "cost", facts("cost")),
    part("Requests, and where their bytes go", "requests", requests),
    part("How it is built", "mechanisms", facts("mechanisms")),
    part("Code", "code", await panes("code", sides, files)),
    element("h3", "The same in a terminal"),
    command(DATA.explain, names),
  ];
}

async function showComparison({ a, b }) {
  const content =
    a && b && (a === b ? element("p", "That is the same one twice.") : await differences([a, b]));
  return () => {
    [one("#a").value, one("#b").value] = [a, b];
    fill(one("#differences"), content);
  };
}
