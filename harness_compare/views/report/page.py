"""Gathers what the report's template shows."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness_compare import cases
from harness_compare.cases import themes
from harness_compare.cases.scorecard import SCORECARD
from harness_compare.results.document import Document
from harness_compare.results.merging import unnumbered
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED, counted, listed
from harness_compare.views import aligned, checked, probes, remedies, scorecard
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import Block, Heading
from harness_compare.views.findings import findings
from harness_compare.views.profiles import PARTS
from harness_compare.views.report import data, markup
from harness_compare.views.report.store import Store

_SIGNS = {
    "✓": ("good", "yes"),
    "✗": ("bad", "no"),
    "-": ("dim", "no such feature"),
    "✗✓": ("warn", "no, but yes with a remedy"),
    "-✓": ("warn", "only a remedy brings it"),
    "‼": ("bad", "broke a rule that every run must keep"),
    "~": ("warn", "varies"),
    "?": ("warn", "unknown"),
    "·": ("dim", "skipped"),
}
_VIOLATED = {"violated": "it broke a rule that every run must keep, so only a remedy can qualify"}


class Folded(NamedTuple):
    """A heading whose content is unpacked when it is opened."""

    title: str
    aside: str
    packed: int


def render(document: Document, runs: Sequence[str] = ()) -> str:
    """`runs` are as the user named them, for the commands that the page offers."""
    figures = document.overview(baselines=True)
    figures = figures.only(*(name for name in figures.harnesses if name not in document.agents))
    store, columns = Store(), _columns(document)
    rows = {(row.harness, row.probe): row for row in document.results if row.probe}
    shown = " ".join(str(probes.cell_of(row).brief) for (n, _), row in rows.items() if n in columns)
    violators = {row.harness for row in document.results if row.status == "violated"}
    probed = set(document.probes)
    return markup.page(
        document=document,
        title=_title(document),
        compared=_compared(document),
        families=data.families(document),
        findings=findings(document),
        checks={name: list(checked.page(document.only(name))) for name in document.agents},
        columns=columns,
        rows=rows,
        themes=themes.grouped(document.probes),
        presets={name: each for name, each in themes.PRESETS.items() if probed >= {*each.needs}},
        signs=[(sign, *told) for sign, told in _SIGNS.items() if sign in shown],
        violators=violators,
        labels={k: v for name in columns for k, v in notes.warnings(document.info(name)).items()}
        | (_VIOLATED if violators.intersection(columns) else {}),
        swept=list(_sweeps(document, columns)),
        bars=_bars(figures),
        parts=PARTS,
        remedied=list(_remedies(document, store)),
        patterns=list(_patterns(figures, store)),
        scored=_by_heading(scorecard.page(figures)),
        traces=list(_traces(figures, store)),
        caveats=list(notes.caveats(figures)),
        data=data.gathered(document, runs, store),
    )


def _title(document: Document) -> str:
    if document.agents:
        return f"A check of {listed(list(document.agents))}"
    match list(data.families(document)):
        case [alone]:
            return f"Report: {notes.full_name(document, alone)}"
    return "Agent frameworks compared"


def _compared(document: Document) -> str:
    """Of those that ran."""
    ran = dict.fromkeys(row.harness for row in document.results if row.status != "skipped")
    infos = {unnumbered(name): document.info(name) for name in ran}.values()
    plain = [info for info in infos if not (info.remedy or info.agent)]
    frameworks, remedied = sum(not i.baseline for i in plain), sum(bool(i.remedy) for i in infos)
    who = [
        *["your own agent"] * bool(document.agents),
        *[f"{counted(frameworks, 'framework')} with default settings"] * bool(frameworks),
        *["a baseline with no framework"] * (len(plain) > frameworks),
        *[f"{counted(remedied, 'configuration')} with a remedy"] * bool(remedied),
    ]
    patterns = sum(bool(document.of_case(each.name)) for each in cases.patterns())
    what = [
        *[counted(patterns, "agent pattern")] * bool(patterns),
        *[counted(len(document.probes), "probe")] * bool(document.probes),
        *["the scorecard"] * bool(document.of_case(SCORECARD)),
    ]
    if not (who and what):
        return "Nothing ran that can be compared."
    told = f"We put {listed(who)} through {listed(what)}."
    if document.probes:
        told += " A probe tests one need, mostly by causing a fault such as a crash or a bad reply."
    if remedied:
        told += " A remedy adds settings, an integration or some code to a framework's defaults."
    if document.agents and plain:
        told += " A framework that you did not run has its published results."
    if len(infos) < len(ran):
        told += " A number after # is that of a run in which the code or the versions differ."
    return f"{told} Every answer is judged from a record of what the agent did."


def _columns(document: Document) -> list[str]:
    """One for each framework. A remedy has one only where its plain form did not run."""
    measured = probes.measured_harnesses(document)
    families = [[n for n in own if n in measured] for own in data.families(document).values()]
    return [n for own in families for n in own if n == own[0] or document.info(own[0]).remedy]


def _sweeps(document: Document, columns: list[str]) -> Iterator[Result]:
    """Each column's, and after a broken one that of the cheapest remedy that holds."""
    swept = {row.harness: row for row in document.results if row.sweep}
    for name in columns:
        cures = [swept[n] for n in document.remedies(name) if n in swept and swept[n].holds]
        if name in swept:
            yield swept[name]
        if name not in swept or not swept[name].holds:
            yield from cures[:1]


def _bars(document: Document) -> list[Result]:
    rows = document.of_case(SCORECARD)
    sized = [row for row in rows if all(isinstance(row.facts.get(fact), int) for fact in PARTS)]
    return sorted(sized, key=lambda row: int(row.facts.get("request_bytes") or 0))


def _remedies(document: Document, store: Store) -> Iterator[Folded]:
    for framework, names in data.families(document).items():
        if told := list(remedies.page(document.only(*names), in_full=True)):
            html = markup.part("figures", "of_remedies", document, framework, told)
            own = ", ".join(remedy.name for remedy in document.remedies(framework).values())
            yield Folded(notes.full_name(document, framework), own, store.put(html))


def _patterns(document: Document, store: Store) -> Iterator[Folded]:
    for pattern in (each for each in cases.patterns() if document.of_case(each.name)):
        table = aligned.table(document, pattern)
        html = markup.part("figures", "of_pattern", document, pattern, table)
        yield Folded(pattern.title, pattern.name, store.put(html))


def _traces(document: Document, store: Store) -> Iterator[Folded]:
    for row in document.results:
        if row.spans is not None and not row.same_as:
            source = document.info(row.harness).tracing or "no named source"
            aside = f"{row.case}: {counted(len(row.spans), 'span')} from{DECLARED} {source}"
            html = markup.part("figures", "span_tree", row.spans)
            yield Folded(notes.full_name(document, row.harness), aside, store.put(html))


def _by_heading(page: Iterator[Block]) -> dict[str, list[Block]]:
    """What comes before the first subheading has a blank one."""
    grouped: dict[str, list[Block]] = {}
    title = ""
    for block in page:
        if not isinstance(block, Heading):
            grouped.setdefault(title, []).append(block)
        elif block.level > 1:
            title = block.text
    return grouped
