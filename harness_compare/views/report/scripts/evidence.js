// A cell's dialog: each configuration's answer, and the evidence for one of them.

const dialog = one("#evidence");

async function cellsOf(framework, probe) {
  const family = [...CONFIGURATIONS.values()].filter((each) => each.framework === framework);
  const found = family.map(async ({ name, cells }) => {
    return [name, new Map(await unpack(cells)).get(probe)];
  });
  return new Map((await Promise.all(found)).filter(([, cell]) => cell));
}

function answerList(cells, open, probe) {
  const answers = [...cells].map(([name, { verdict, lender }]) => {
    const { remedy } = CONFIGURATIONS.get(name);
    const label = element("b", remedy ? `With ${remedy}` : cells.size > 1 ? "By default" : name);
    const lent = lender && element("small", " the remedy changes nothing here");
    const made = button(
      "button",
      { cell: name, probe },
      label,
      element("span", rendered(verdict), lent),
    );
    return Object.assign(made, { ariaPressed: name === open });
  });
  return element("div.answers", answers);
}

async function codeThatRan({ files, lacksCode }) {
  const listed = files.map(async ({ file, ofRemedy, source }, place) => {
    const lines = await unpack(source);
    const whose = element("small", ofRemedy ? " what the remedy adds or replaces" : "");
    return folded([element("code", file), whose], () => listing(lines), place === 0);
  });
  return [
    (files.length > 0 || lacksCode) && element("h3", "The code that ran"),
    lacksCode && element("p.dim", "These results do not hold every file that this probe runs."),
    await Promise.all(listed),
  ];
}

async function evidenceOf(name, probe) {
  const [configuration, need] = [CONFIGURATIONS.get(name), NEEDS.get(probe)];
  const cells = await cellsOf(configuration.framework, probe);
  const cell = cells.get(name);
  const told = [
    element("p", need.why, " ", need.meaning && element("span.dim", `Met when: ${need.meaning}.`)),
    answerList(cells, name, probe),
    need.not_proven &&
      element("p.caveat", element("b", "What a yes does not prove. "), need.not_proven),
    element("h3", `Evidence: ${configuration.title}`),
    rendered(await unpack(configuration.about)),
    configuration.violations.map((text) => element("p.bad", text)),
  ];
  if (!cell) return [told, element("p", "This run did not try the probe on it.")];
  return [
    told,
    rendered(cell.story + (cells.get(cell.lender)?.story ?? "")),
    element("h3", "Run it again"),
    cell.commands.map((each) => command(each)),
    await codeThatRan(cell),
  ];
}

async function showEvidence({ cell, probe }) {
  if (!cell) return () => dialog.close();
  const content = await evidenceOf(cell, probe);
  return () => {
    const article = one("#evidence article");
    const { framework, title } = CONFIGURATIONS.get(cell);
    one("#evidence-title").textContent = `${title}: ${NEEDS.get(probe).title}`;
    fill(article, content);
    if (dialog.open) return article.querySelector("[aria-pressed=true]")?.focus();
    // Closing gives the focus back. After a reload or Back, no control has opened the dialog.
    if (document.activeElement.dataset.probe !== probe) {
      const own = ({ dataset }) =>
        dataset.probe === probe && [cell, framework].includes(dataset.cell);
      all("#matrix [data-cell]").find(own)?.focus();
    }
    dialog.showModal();
    article.scrollTop = 0;
  };
}

function wireDialog() {
  const close = () => pick({ cell: "", probe: "" });
  dialog.oncancel = one("#close").onclick = close;
  dialog.onpointerdown = ({ target }) => {
    // A selection that is dragged out of the dialog ends with a click on the backdrop too.
    dialog.onclick = target === dialog ? close : null;
  };
}
