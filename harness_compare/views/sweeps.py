"""A crash sweep, as a strip of its steps that shows where it breaks."""

from collections.abc import Iterator
from itertools import islice

from harness_compare.results.document import Document
from harness_compare.results.rows import CrashPoint, Result
from harness_compare.views import commands
from harness_compare.views.blocks import Block, Cell, Items, Verbatim

_SIGNS = {True: "✓", False: "✗", None: "?"}
_STEPS_A_LINE = 24


def signs(result: Result) -> str:
    return " ".join(_SIGNS[point.holds] for point in result.sweep)


def strip(points: list[CrashPoint]) -> str:
    lines, left = [], iter(points)
    while band := list(islice(left, _STEPS_A_LINE)):
        lines.append("step" + "".join(f"{point.number:>3}" for point in band))
        lines.append("    " + "".join(f"{_SIGNS[point.holds]:>3}" for point in band))
    return "\n".join(lines)


def replay(document: Document, result: Result, step: int) -> str:
    return commands.measuring(document, result, "--crash-at", str(step))


def page(document: Document, result: Result, every_step: bool = False) -> Iterator[Block]:
    if not result.sweep:
        return
    yield Verbatim(strip(result.sweep))
    if shown := [point for point in result.sweep if every_step or not point.holds]:
        yield Items(
            [
                (
                    f"{point.number:>2} {point.step}",
                    Cell(point.outcome or "recovers", "good" if point.holds else "bad"),
                )
                for point in shown
            ]
        )
    if broken := [point for point in result.sweep if not point.holds]:
        told = [p for p in broken if (result.telling_trial or "").endswith(f" {p.number}")]
        command = replay(document, result, (told or broken)[0].number)
        yield Verbatim(f"# Replay one step:\n{command}", "sh")
