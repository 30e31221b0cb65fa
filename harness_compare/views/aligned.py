"""The aligned trace: per pattern one table, then its steps, where the harnesses differ in them."""

from collections.abc import Iterator

from harness_compare import cases
from harness_compare.cases.pattern import Pattern
from harness_compare.results.document import Document
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED, figure, short_name
from harness_compare.views import blocks, drawings
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import Block, Cell, Column, Heading, Items, Paragraph, Table

_NAMED_AT_MOST = 4


def page(document: Document, full: bool = False) -> Iterator[Block]:
    """In full, each harness has all its steps under identical headers."""
    for pattern in cases.patterns():
        if results := document.of_case(pattern.name):
            yield Heading(pattern.name)
            yield from table(document, pattern)
            measured = [r for r in results if r.status in ("ok", "violated") and not r.same_as]
            own = notes.by_harness(measured)
            if len(own) > 1 and not full:
                yield from _by_step(document, pattern, own)
            else:
                yield from _by_harness(document, pattern, own)


def _by_harness(
    document: Document, pattern: Pattern, own: dict[str, list[Result]]
) -> Iterator[Block]:
    for harness, rows in own.items():
        bars = drawings.timeline(rows[0]) if pattern.timeline else []
        timeline = [("timeline" * (n == 0), bar) for n, bar in enumerate(bars)]
        yield Heading(notes.title(document, harness), 2)
        yield Items([*pattern.steps(document.info(harness), rows), *timeline])
        for row in rows:
            yield from spans(document, row)


def _by_step(document: Document, pattern: Pattern, own: dict[str, list[Result]]) -> Iterator[Block]:
    """Harnesses that took a step in the same way share a line."""
    steps: dict[str, dict[str, list[str]]] = {}
    timelines: dict[str, list[str]] = {}
    for harness, rows in own.items():
        for step, told in pattern.steps(document.info(harness), rows):
            steps.setdefault(step, {}).setdefault(told, []).append(harness)
        if pattern.timeline and (bars := drawings.timeline(rows[0], bare=True)):
            timelines.setdefault("\n".join([*bars, f"({drawings.axis(rows[0])})"]), []).append(
                harness
            )
    alike = {step: told for step, ways in steps.items() for told in ways if ways[told] == [*own]}
    if alike:
        yield Heading(f"The same in {'both' if len(own) == 2 else f'all {len(own)}'}", 2)
        yield Items(list(alike.items()))
    for step in (step for step in steps if step not in (*alike, *pattern.tabled)):
        yield Heading(step, 2)
        yield Items(list(_sharing(steps[step], len(own))))
    for who, bars_drawn in _sharing(timelines, len(own)):
        yield Heading(f"timeline of {who}", 2)
        yield blocks.Verbatim(bars_drawn)
    for row in (row for rows in own.values() for row in rows if row.spans is not None):
        yield Heading(notes.title(document, row.harness), 2)
        yield from spans(document, row)


def _sharing(ways: dict[str, list[str]], total: int) -> Iterator[tuple[str, str]]:
    """Who did it each way. The usual way comes last, and needs no names if it is all the rest."""
    usual = max(ways, key=lambda way: len(ways[way]), default="")
    rest = len(ways.get(usual, []))
    unnamed = sum(map(len, ways.values())) == total and rest > _NAMED_AT_MOST
    yield from ((", ".join(who), way) for way, who in ways.items() if way != usual or not unnamed)
    if unnamed:
        yield f"{'all' if rest == total else 'the other'} {rest}", usual


def table(document: Document, pattern: Pattern) -> Iterator[Block]:
    results = document.of_case(pattern.name)
    columns, words = pattern.columns(results), set()
    body: list[list[Cell | str]] = []
    for harness, rows in notes.by_harness(results).items():
        lent = pattern.optional and rows[0].same_as in document.harnesses
        if not lent and any(row.status != "skipped" for row in rows):
            info = document.info(harness)
            values = {title: value(info, rows) for title, value in columns.items()}
            words |= {title for title, value in values.items() if isinstance(value, str)}
            identity: list[Cell | str] = [
                harness,
                figure(info.version),
                short_name(info.wire),
                notes.status(rows),
            ]
            body.append([*identity, *map(figure, values.values()), info.declared(pattern.section)])
    if body:
        header = [
            Column("harness"),
            Column("version", optional=True),
            # These have more to show, and the first two patterns' tables name it.
            Column("API", optional=pattern.optional),
            Column("status"),
        ]
        header += [Column(title, numeric=title not in words) for title in columns]
        yield Table([*header, Column(f"mechanism{DECLARED}", optional=True)], body)
        yield Paragraph(pattern.legend(results), "dim")
    if borrowers := dict.fromkeys(row.harness for row in results if row.same_as):
        yield Paragraph(
            f"These remedies change nothing in this pattern: {', '.join(borrowers)}.", "dim"
        )
    yield from notes.reasons(results)
    if noted := [(row.harness, f"note{DECLARED}: {row.note}") for row in results if row.note]:
        yield Items(list(noted))


def spans(document: Document, result: Result) -> Iterator[Block]:
    if result.spans is not None:
        source = document.info(result.harness).tracing or "no named source"
        yield Paragraph(f"Spans of {result.case}, from{DECLARED} {source}:", "dim")
        yield blocks.Verbatim("\n".join(drawings.span_tree(result.spans)) or "none were exported")
