"""The probe matrix, and the words behind each cell."""

from collections.abc import Iterable, Iterator

from harness_compare.cases import themes
from harness_compare.results.document import Document
from harness_compare.results.rows import PROBE_PREFIX, Evidence, Result
from harness_compare.results.wording import DECLARED, figure
from harness_compare.views import commands, sweeps
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    Items,
    Matrix,
    Paragraph,
    Verbatim,
)

SIGNS = (
    "✓ yes   ✗ no   ✗✓ -✓ yes only with a remedy   ‼ violated   - unsupported   ? unknown   "
    "~ varies   · skipped   = as without the remedy"
)
_TWO_ANSWERS = (
    " The first answer is for the framework as its own guide uses it. A second is with a remedy, "
    "which adds settings or code. Two remedies do not add up: `choose` finds one that meets all "
    "your needs."
)
_YES_FIRST = ("good", "warn", "bad", "dim")


def answer(evidence: Evidence) -> Cell:
    if evidence.status == "violated":
        return Cell("violated", "bad", "‼")
    if evidence.holds is not None:
        return Cell("yes", "good", "✓") if evidence.holds else Cell("no", "bad", "✗")
    if evidence.repeats and evidence.repeats.unknown < evidence.repeats.runs:
        return Cell("varies", "warn", "~")
    if evidence.status in ("unsupported", "skipped"):
        return Cell(evidence.status, "dim", "-" if evidence.status == "unsupported" else "·")
    return Cell("unknown", "warn", "?")


def cell_of(result: Result | None) -> Cell:
    if result is None:
        return Cell("not run", "dim", " ")
    default = answer(result)
    tally = f" {result.repeats.yes}/{result.repeats.runs}" if result.repeats else ""
    if result.same_as:
        return Cell(f"{default.text} (plain)", "dim", f"{default.brief}=")
    if result.remedy and result.remedy.holds:
        return Cell(f"{default.text}{tally} → yes", "warn", f"{default.brief}✓")
    return Cell(default.text + tally, default.tone, default.brief)


def words(evidence: Evidence) -> str:
    said = evidence.reason if evidence.holds is None and not evidence.repeats else evidence.verdict
    text = f"{answer(evidence).text}: {(said or evidence.reason or '').removeprefix('varies: ')}"
    if evidence.facts.get("seconds") is not None:
        text += f" ({figure(evidence.facts['seconds'])} s)"
    if evidence.repeats and evidence.holds is not None:
        alike = evidence.repeats.yes if evidence.holds else evidence.repeats.no
        tally = f"in {alike} of {evidence.repeats.runs} runs"
        if "verdict" in evidence.repeats.unsteady:
            # The words are those of one run, and must not pass for what happened in all.
            said, which = ("a yes", "one") if evidence.holds else ("a no", "the worst")
            tally = f"{said} {tally}, of which this is {which}"
        text += f" ({tally})"
    return text


def explanation(result: Result, with_remedy: bool = True) -> str:
    text = words(result) + f". Note{DECLARED}: {result.note}" * bool(result.note)
    if with_remedy and (remedy := result.remedy):
        which = f"+{remedy.name}" if remedy.name else remedy.what
        return f"{text.removesuffix('.')}. With {which}, {words(remedy)}"
    return text


def reproduce(document: Document, row: Result) -> str:
    """The command that measures this row again, as often as it was."""
    repeat = ["--repeat", str(row.repeats.runs)] if row.repeats else []
    return commands.measuring(document, row, *repeat)


def measured_harnesses(document: Document) -> list[str]:
    """Those with something to show. The others get one line each, not a column."""
    grouped = notes.by_harness([result for result in document.results if result.probe])
    return [
        name
        for name, rows in grouped.items()
        if len({(row.status, row.reason) for row in rows}) > 1
        or rows[0].status not in ("skipped", "error")
        or rows[0].history
    ]


def by_theme(names: Iterable[str]) -> list[str]:
    """In the order of the matrix."""
    return [probe for own in themes.grouped(names).values() for probe in own]


def matrix(document: Document) -> Matrix:
    names = measured_harnesses(document)
    found = {(row.harness, row.probe): row for row in document.results}
    rows: list[list[Cell | str]] = []
    for theme, probes in (grouped := themes.grouped(document.probes)).items():
        if len(grouped) > 1:
            rows.append([Cell(f"{theme}:", "strong"), *[""] * len(names)])
        rows += [[each, *(cell_of(found.get((name, each))) for name in names)] for each in probes]
    return Matrix([Column("probe"), *map(Column, names)], rows, SIGNS)


def answers(document: Document, probe: str) -> Items:
    """Harnesses that gave the same answer share a line."""
    names = measured_harnesses(document)
    alike: dict[Cell, list[str]] = {}
    results = {row.harness: row for row in document.of_case(PROBE_PREFIX + probe)}
    for result in results.values():
        plain = results.get(document.framework(result.harness), result)
        if result.harness in names and (plain is result or _says_more(result, plain)):
            said = Cell(explanation(result), cell_of(result).tone)
            alike.setdefault(said, []).append(_labelled(document, result))
    groups = sorted(alike.items(), key=lambda group: _YES_FIRST.index(group[0].tone))
    return Items([_line(said, who) for said, who in groups])


def strips(document: Document, probe: str) -> Iterator[Block]:
    """A line for each sweep. One that is alone is drawn in full."""
    swept = [row for row in document.of_case(PROBE_PREFIX + probe) if row.sweep]
    if len(swept) == 1:
        yield from sweeps.page(document, swept[0])
    elif swept:
        yield Items([(row.harness, sweeps.signs(row)) for row in swept])
        first = min(swept, key=lambda row: bool(row.holds))
        steps = ", ".join(f"{point.number} {point.step}" for point in first.sweep)
        yield Paragraph(
            f"Whether it recovers from a kill at each step. In {first.harness}: {steps}.", "dim"
        )
        step = min(first.sweep, key=lambda point: bool(point.holds)).number
        yield Verbatim(f"# Replay one step:\n{sweeps.replay(document, first, step)}", "sh")


def _says_more(remedy: Result, plain: Result) -> bool:
    told_there = plain.remedy and plain.remedy.harness == remedy.harness
    return words(remedy) != words(plain) and not told_there


def each_answer(document: Document) -> Iterator[Block]:
    for probe in by_theme(document.probes) if measured_harnesses(document) else []:
        yield Heading(f"{probe}: {document.questions.get(probe, '')}", 2)
        yield answers(document, probe)
        yield from strips(document, probe)


def page(document: Document) -> Iterator[Block]:
    if not document.probes:
        return
    names = measured_harnesses(document)
    yield Heading("probes")
    if names:
        yield matrix(document)
        remedied = any(row.remedy for row in document.results)
        yield Paragraph(
            "A no describes behaviour, and may be a design choice." + _TWO_ANSWERS * remedied,
            "dim",
        )
    yield from notes.wires(document)
    yield from notes.on_probes(document, document.probes)
    yield from unmeasured(document)


def unmeasured(document: Document) -> Iterator[Block]:
    names = measured_harnesses(document)
    return notes.reasons([r for r in document.results if r.probe and r.harness not in names])


def _labelled(document: Document, result: Result) -> str:
    labels = ["baseline" * (result.harness == document.baseline), result.facts.get("fan_out")]
    told = ", ".join(map(str, filter(None, labels)))
    return f"{result.harness} ({told})" if told else result.harness


def _line(said: Cell, who: list[str]) -> tuple[Cell, str]:
    label, _, rest = said.text.partition(":")
    return Cell(label, said.tone), f"{', '.join(who)}:{rest}"
