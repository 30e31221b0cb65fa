"""Timelines and span trees, in characters."""

import math
from collections.abc import Iterator

from harness_compare.results.rows import Result, Span

_WIDTH = 36
_MAX_ROWS = 8


def _in_seconds(result: Result) -> bool:
    """The fake answers at once, so without a delay only the order of events means anything."""
    return bool(result.facts.get("speed_up"))


def axis(result: Result) -> str:
    if _in_seconds(result):
        return f"0 to {max(bar.end for bar in result.timeline):.2f} s"
    return "in event order"


def lanes(result: Result) -> dict[str, list[tuple[float, float]]]:
    """Each call's start and end, from 0 to 1: the lead's on one lane, each worker's on its own."""
    moments = sorted({moment for bar in result.timeline for moment in (bar.start, bar.end)})
    if len(moments) < 2:
        return {}
    scale = moments if _in_seconds(result) else range(len(moments))
    place = {moment: at / scale[-1] for moment, at in zip(moments, scale, strict=True)}
    grouped: dict[str, list[tuple[float, float]]] = {"lead": []}
    for bar in result.timeline:
        # A live model's subtasks carry no number.
        label = f"worker {len(grouped)}" if bar.label == "worker" else bar.label
        lane = grouped.setdefault(label if label.startswith("worker") else "lead", [])
        lane.append((place[bar.start], place[bar.end]))
    return grouped


def timeline(result: Result, bare: bool = False) -> list[str]:
    """Bare, it has no axis and no workers' numbers, since which of them comes first is chance."""
    rows: list[str] = []
    for label, lane in lanes(result).items():
        cells = ["·"] * _WIDTH
        for start, end in lane:
            first = min(math.floor(start * _WIDTH), _WIDTH - 1)
            for at in range(first, max(first + 1, math.floor(end * _WIDTH))):
                cells[at] = "█"
        name = label.partition(" ")[0] if bare else label
        rows.append(f"{''.join(cells)} {name}" + f" ({axis(result)})" * (not rows and not bare))
    if len(rows) > _MAX_ROWS:
        rows[_MAX_ROWS - 2 : -1] = [f"and {len(rows) - _MAX_ROWS + 1} more workers"]
    return rows


def nested(spans: list[Span]) -> Iterator[tuple[str, Span]]:
    """Each span under its parent, with the branch lines that lead to it."""
    known = {span.span_id for span in spans}
    children: dict[str | None, list[Span]] = {}
    for span in spans:
        children.setdefault(span.parent_id if span.parent_id in known else None, []).append(span)
    stack = [("", "", span) for span in reversed(children.pop(None, []))]
    while stack:
        branch, indent, span = stack.pop()
        yield branch, span
        for place, child in enumerate(reversed(children.pop(span.span_id, []))):
            tip, trunk = ("├─ ", "│  ") if place else ("└─ ", "   ")
            stack.append((indent + tip, indent + trunk, child))


def span_tree(spans: list[Span]) -> list[str]:
    """Durations come first, so that they line up however long the names are."""
    rows = [(_milliseconds(span.duration_ms), branch, span) for branch, span in nested(spans)]
    width = max((len(duration) for duration, _, _ in rows), default=0)
    return [
        f"{duration:>{width}}  {branch}{' '.join(span.name.split())}{' [ours]' * span.ours}"
        for duration, branch, span in rows
    ]


def _milliseconds(duration: float) -> str:
    return "<1 ms" if duration < 1 else f"{duration:,.0f} ms"
