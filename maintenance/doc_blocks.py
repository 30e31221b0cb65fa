"""What goes in each generated block of the README and the docs.

Figures come from the published results, so none is ever typed.
"""

import re
from collections.abc import Iterable, Iterator, Sequence

from harness_compare import ROOT, cases
from harness_compare.cases import themes
from harness_compare.catalog import harnesses
from harness_compare.results import choice
from harness_compare.results.document import Document
from harness_compare.results.wording import DECLARED, figure
from harness_compare.views import aligned, markdown, probes, remedies, scorecard, terminal
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import Block, Cell, Column, Paragraph, Table, Verbatim, cell
from harness_compare.views.findings import findings

_MECHANISMS = {"fan_out": "fan-out", "gate": "gate", "gate_kind": "kind", "store": "stored by"}


def link(text: str, target: str) -> str:
    return f"[{markdown.escape(text)}]({target})"


def linked_table(table: Table, targets: Sequence[str | None]) -> str:
    """Each row's first cell leads to its target, a place in the docs."""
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
    """In signs, with each need under its title."""
    whole = probes.matrix(document)
    rows: list[list[Cell | str]] = []
    targets: list[str | None] = []
    for label, *answers in whole.rows:
        is_probe = isinstance(label, str)
        title = themes.guide(cell(label).text).title if is_probe else label
        rows.append([title, *(cell(each).brief or each for each in answers)])
        targets.append(f"#{label}" if is_probe else None)
    table = linked_table(Table([Column("need"), *whole.columns[1:]], rows), targets)
    return f"{table}\n{markdown.render([Paragraph(re.sub('   +', '; ', whole.key))])}"


def bullets(lines: Iterable[str]) -> str:
    """Each line is Markdown already."""
    return "".join(f"- {line}\n" for line in lines)


def first_screen(document: Document) -> Iterator[Block]:
    """The first table that a new user's run prints."""
    shipped = harnesses.discover()
    defaults = [name for name in document.harnesses if shipped[name].manifest.default]
    table = next(aligned.table(document.only(*defaults), cases.patterns()[0]))
    yield Verbatim(terminal.render([table], 80))


def listing(path: str) -> str:
    """A file of the repository, in a fence."""
    file = ROOT / path
    language = {".py": "python", ".patch": "diff", ".yml": "yaml"}.get(file.suffix, file.suffix[1:])
    return markdown.render([Verbatim(file.read_text("utf-8").rstrip(), language)])


def paying_once(whole: Document) -> Iterator[Block]:
    rows: list[list[Cell | str]] = []
    for each in choice.candidates(whole, themes.PRESETS["moves-money"].needs):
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
        "paying once": paying_once(whole),
        "provenance": [Paragraph(notes.provenance(document))],
        "scorecard": list(scorecard.page(whole.overview(baselines=True)))[1:],
    }
    return {
        **{name: markdown.render(page) for name, page in pages.items()},
        "findings": bullets(map(markdown.escape, findings(whole))),
        "frameworks": frameworks(document),
        "matrix": matrix(document),
    }
