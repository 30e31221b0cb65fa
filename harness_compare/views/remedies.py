"""Each remedy: what it is, what it costs, and what it gains and loses against the plain form."""

from collections.abc import Iterator

from harness_compare.results.document import Document, RemedyInfo
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED, counted
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import Block, Cell, Heading, Items


def page(document: Document, in_full: bool) -> Iterator[Block]:
    rows = notes.by_harness([row for row in document.results if row.probe])
    lines: list[tuple[Cell | str, Cell | str]] = []
    for framework in dict.fromkeys(map(document.framework, rows)):
        for name, remedy in document.remedies(framework).items():
            if not document.info(name).python:
                if framework in rows and not document.info(framework).python:
                    continue
                lines += [
                    (name, Cell(f"{r.status}: {r.reason}", "dim")) for r in rows.get(name, [])[:1]
                ]
                continue
            told = [
                f"{remedy.what}. Cost: {cost(remedy)}",
                *_effects(rows.get(name, []), rows.get(framework, [])),
            ]
            lines.append((name, ". ".join(told) + "."))
            lines += [("", Cell(trouble, "bad")) for trouble in _troubles(rows.get(name, []))]
            if in_full:
                lines += [("", f"Limit{DECLARED}: {limit}") for limit in remedy.limits]
                lines += [("", Cell(remedy.source, "dim"))] if remedy.source else []
    if lines:
        yield Heading("remedies")
        yield Items(lines)


def cost(remedy: RemedyInfo) -> str:
    parts = [counted(remedy.lines, "line")] if remedy.lines is not None else []
    parts += [counted(len(remedy.packages), "package")] * bool(remedy.packages)
    parts += [f"a {service} server" for service in remedy.services]
    if remedy.bytes:
        parts.append(f"{abs(remedy.bytes):,} {'more' if remedy.bytes > 0 else 'fewer'} bytes sent")
    return ", ".join(parts) or "not measured"


def _effects(own: list[Result], plain: list[Result]) -> Iterator[str]:
    before = {row.case: row.holds for row in plain}
    compared = [row for row in own if row.case in before]
    answered = [row for row in compared if row.holds is False or row.status == "unsupported"]
    for label, changed in {
        "Gains": [row for row in compared if row.holds and not before[row.case]],
        "Loses": [row for row in answered if before[row.case]],
        "Not known for": [
            r for r in compared if before[r.case] and not r.holds and r not in answered
        ],
    }.items():
        if changed:
            yield f"{label} {', '.join(str(row.probe) for row in changed)}"


def _troubles(own: list[Result]) -> Iterator[str]:
    """Those that decide the exit status, each cause once."""
    unwell = [row for row in own if row.status in ("violated", "error") and not row.same_as]
    for row in {row.reason: row for row in reversed(unwell)}.values():
        yield f"{row.status} in {row.probe}: {row.reason}"
