"""What goes in each generated block of the README and the docs.

Figures come from the published results, so none is ever typed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console

from harness_compare import ROOT, cases
from harness_compare.cases import themes
from harness_compare.cases.scorecard import SCORECARD
from harness_compare.catalog import harnesses
from harness_compare.results import choice
from harness_compare.results.document import Document
from harness_compare.results.wording import DECLARED, figure
from harness_compare.views import aligned, markdown, probes, remedies, scorecard, terminal
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import Block, Cell, Column, Paragraph, Table, Verbatim, cell

PAYMENT_NEEDS = themes.PRESETS["moves-money"].needs
_HEADLINES = ("approval-survives-restart", "approval-used-once", "detects-cut-reply")
_MECHANISMS = {"fan_out": "fan-out", "gate": "gate", "gate_kind": "kind", "store": "stored by"}


def link(text: str, target: str) -> str:
    return f"[{markdown.escape(text)}]({target})"


def linked_table(table: Table, targets: Sequence[str | None]) -> str:
    """Each row's first cell leads to its target. Views have no links, as their text is anyone's."""
    header, rule, *rows = markdown.render([table]).splitlines(keepends=True)
    linked = [
        re.sub(r"^\| (.*?) \|", rf"| [\1]({target}) |", row) if target else row
        for row, target in zip(rows, targets, strict=True)
    ]
    return "".join([header, rule, *linked])


def frameworks(document: Document) -> str:
    titles = ["framework", "in commands", "version", *(t + DECLARED for t in _MECHANISMS.values())]
    rows: list[list[Cell | str]] = [
        [info.title, name, figure(info.version), *map(info.declared, _MECHANISMS)]
        for name, info in document.harnesses.items()
    ]
    readmes = [f"../{harnesses.package_name(name)}/README.md" for name in document.harnesses]
    return linked_table(Table(list(map(Column, titles)), rows), readmes)


def matrix(document: Document) -> str:
    names = probes.measured_harnesses(document)
    found = {(row.harness, row.probe): row for row in document.results}
    rows: list[list[Cell | str]] = []
    targets: list[str | None] = []
    for theme, own in themes.grouped(document.probes).items():
        rows.append([Cell(theme, "strong"), *[""] * len(names)])
        for probe in own:
            signs = [probes.cell_of(found.get((name, probe))) for name in names]
            rows.append([themes.guide(probe).title, *(cell(s).brief or s for s in signs)])
        targets += [None, *(f"#{probe}" for probe in own)]
    table = linked_table(Table(list(map(Column, ["need", *names])), rows), targets)
    return f"{table}\n{markdown.render([Paragraph(re.sub('   +', '; ', probes.SIGNS))])}"


def findings(whole: Document) -> Iterator[Block]:
    document = whole.overview()
    names = [name for name in document.harnesses if name != document.baseline]
    claims = {themes.guide(need).title: [need] for need in _HEADLINES}
    for preset in themes.PRESETS.values():
        claims[f"All that an agent needs if it {preset.title.lower()}"] = preset.needs
    rows: list[list[Cell | str]] = []
    for claim, needs in claims.items():
        found = [c.standing for c in choice.candidates(whole, needs) if c.framework in names]
        rows.append([claim, str(found.count("qualifies")), str(found.count("with_remedy"))])
    columns = [Column(f"Of {len(names)} frameworks, how many meet this need")]
    columns += [Column("by default", numeric=True), Column("more with a remedy", numeric=True)]
    yield Table(columns, rows)
    sizes = {row.harness: int(row.facts["content_bytes"] or 0) for row in whole.of_case(SCORECARD)}
    ratios = {
        document.info(row.harness).title: sizes[row.harness] / sizes[str(over)]
        for row in document.of_case(SCORECARD)
        if row.harness in names and (over := row.facts.get("overhead_over"))
    }
    least, most = min(ratios, key=ratios.__getitem__), max(ratios, key=ratios.__getitem__)
    yield Paragraph(
        f"For the same task they send the model from {ratios[least]:.1f} times ({least}) to "
        f"{ratios[most]:.1f} times ({most}) as much as code with no framework does. "
        + notes.provenance(document)
    )


def first_screen(document: Document) -> Iterator[Block]:
    """The first table that a new user's run prints."""
    shipped = harnesses.discover()
    defaults = [name for name in document.harnesses if shipped[name].manifest.default]
    table = next(aligned.table(document.only(*defaults), cases.patterns()[0]))
    yield Verbatim(terminal.render([table], Console(width=80, color_system=None)))


def listing(path: str) -> str:
    """A file of the repository, in a fence."""
    file = ROOT / path
    language = {".py": "python", ".patch": "diff", ".yml": "yaml"}.get(file.suffix, file.suffix[1:])
    return markdown.render([Verbatim(file.read_text("utf-8").rstrip(), language)])


def paying_once(whole: Document) -> Iterator[Block]:
    rows: list[list[Cell | str]] = []
    for each in choice.candidates(whole, PAYMENT_NEEDS):
        remedy = whole.info(each.configuration).remedy
        missed = [need for need, row in each.evidence.items() if not (row and row.holds)]
        missed += [f"{row.probe or row.case} (violated)" for row in each.violations]
        cost = remedies.cost(remedy) if remedy else "none"
        rows.append([each.configuration, ", ".join(missed) or "none", cost])
    yield Table(list(map(Column, ["nearest configuration", "needs not met", "cost"])), rows)


def from_results(whole: Document) -> dict[str, str]:
    """Each committed block's Markdown, by its name."""
    document = whole.overview()
    pages: dict[str, Iterable[Block]] = {
        "first screen": first_screen(document),
        "findings": findings(whole),
        "paying once": paying_once(whole),
        "provenance": [Paragraph(notes.provenance(document))],
        "scorecard": list(scorecard.page(whole.overview(baselines=True)))[1:],
    }
    return {
        **{name: markdown.render(page) for name, page in pages.items()},
        "frameworks": frameworks(document),
        "matrix": matrix(document),
    }
