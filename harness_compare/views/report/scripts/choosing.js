// Who meets the ticked needs. This follows results/choice.py, and a test holds the two together.

const BEST_FIRST = ["qualifies", "with_remedy", "unknown", "excluded"];
const GROUPS = [
  { id: "qualifies", title: "Qualify by default", sign: "✓", tone: "good" },
  { id: "with_remedy", title: "Qualify with a remedy", sign: "+✓", tone: "warn" },
  { id: "misses_by_one", title: "Miss by one", sign: "✗1", tone: "bad" },
  { id: "unknown", title: "Unknown, which never counts as yes", sign: "?", tone: "warn" },
  { id: "excluded", title: "Out", sign: "✗", tone: "bad" },
];
const NAMED_AT_MOST = 2;
const REASONS_SHOWN = 3;

function rated(contender, needs) {
  const { name, framework, violations } = contender;
  const unmet = contender.unmet.filter(({ need }) => needs.includes(need));
  const standings = [
    name === framework ? "qualifies" : "with_remedy",
    violations.length ? "excluded" : "qualifies",
    ...unmet.map(({ standing }) => standing),
  ];
  const rank = Math.max(...standings.map((standing) => BEST_FIRST.indexOf(standing)));
  const near = BEST_FIRST[rank] === "excluded" && !violations.length && unmet.length === 1;
  const id = near && needs.length > 1 ? "misses_by_one" : BEST_FIRST[rank];
  const [group, misses] = [GROUPS.find((each) => each.id === id), violations.length + unmet.length];
  return { ...contender, unmet, rank, misses, group };
}

// A framework's contenders are listed from the cheapest, and the sort keeps the order of equals.
function nearest(contenders, needs) {
  return contenders
    .filter(({ onlyFor }) => !onlyFor || needs.includes(onlyFor))
    .map((each) => rated(each, needs))
    .sort((a, b) => a.rank - b.rank || a.misses - b.misses)[0];
}

function outcome(candidates) {
  const tally = (id, singular, plural) => {
    const titles = candidates.filter(({ group }) => group.id === id).map(({ title }) => title);
    const named = titles.length <= NAMED_AT_MOST && id !== "excluded" && `: ${titles.join(", ")}`;
    return (
      titles.length && `${titles.length} ${titles.length > 1 ? plural : singular}${named || ""}.`
    );
  };
  const baseline = candidates.find(({ framework }) => framework === DATA.baseline);
  return present([
    baseline?.group.id === "qualifies" && "No framework is needed.",
    candidates.every(({ misses }) => misses) && "None meets every need.",
    tally("qualifies", "qualifies by default", "qualify by default"),
    tally("with_remedy", "qualifies with a remedy", "qualify with a remedy"),
    tally("misses_by_one", "misses by one", "miss by one"),
    tally("unknown", "is unknown", "are unknown"),
    tally("excluded", "is out", "are out"),
  ]).join(" ");
}

function candidateItem(candidate, needs) {
  const { name, title, framework, onlyFor, what, cost, limits, violations, unmet } = candidate;
  const link = (probe) =>
    button("button.link", { cell: onlyFor ? framework : name, probe }, NEEDS.get(probe).title);
  const reasons = [
    ...violations.map((text) => element("p.unmet.bad", text)),
    ...unmet.map(({ need, why }) => element("p.unmet", link(need), ` — ${why}`)),
  ];
  const more = reasons.splice(reasons.length > REASONS_SHOWN ? REASONS_SHOWN - 1 : Infinity);
  const met = needs.filter((need) => unmet.every((each) => each.need !== need));
  const about = () => [
    what && element("p", `The remedy: ${what}.`),
    limits.map((limit) => element("p.dim", `Declared limit: ${limit}`)),
    met.map((need) => element("p", element("b.good", "✓ "), link(need))),
    !what && !met.length && element("p.dim", "It meets none of your needs."),
  ];
  const item = element(
    "li",
    folded([element("b", title), cost && element("small.cost", `Cost: ${cost}`)], about),
    reasons,
    more.length > 0 &&
      element(
        "div.unmet",
        folded(`${more.length} more`, () => more),
      ),
  );
  Object.assign(item.dataset, { framework, configuration: name });
  return item;
}

function groupList(group, candidates, needs) {
  const own = candidates.filter((each) => each.group === group).sort((a, b) => a.misses - b.misses);
  const list = element(
    "ul",
    own.map((each) => candidateItem(each, needs)),
  );
  list.dataset.group = group.id;
  const heading = element(`h4.${group.tone}`, `${group.sign} ${group.title} (${own.length})`);
  return own.length > 0 && [heading, list];
}

async function showChoice({ needs }) {
  const frameworks = needs.length ? await unpack(DATA.contenders) : [];
  const candidates = frameworks.map((contenders) => nearest(contenders, needs));
  const [a, b] = GROUPS.flatMap((group) =>
    candidates.filter((each) => each.group === group),
  ).filter(({ name }) => CONFIGURATIONS.has(name));
  const baseline =
    DATA.baseline && ` The counts include ${DATA.baseline}, which uses no framework.`;
  return () => {
    markMatrix(needs, candidates);
    const said = needs.length ? outcome(candidates) : "Tick a need to see who meets it.";
    one("#outcome").textContent = one("#brief span").textContent = said;
    if (!needs.length) {
      const how = "A framework qualifies when one configuration of it meets all that you tick.";
      return fill(one("#groups"), element("p.dim", how, " Two remedies do not add up."));
    }
    fill(
      one("#groups"),
      element("p.dim", "Each is shown in the cheapest configuration that comes nearest.", baseline),
      GROUPS.map((group) => groupList(group, candidates, needs)),
      b &&
        element(
          "p.actions",
          button("button", { a: a.name, b: b.name }, `Compare ${a.title} with ${b.title}`),
        ),
      element("h4", "The same in a terminal"),
      command(DATA.choose, needs),
      element("p.dim", "Add ", element("code", "--format markdown"), " for a decision record."),
    );
  };
}
