"""Timelines and span trees, in characters."""

import math
from collections.abc import Iterator

from comparison.evidence.results import Bar, Result, Span

_WIDTH = 36
_MAX_ROWS = 8


def lanes(bars: list[Bar]) -> dict[str, list[Bar]]:
    """The lead's calls on one lane, and each worker's on its own."""
    workers = [bar for bar in bars if bar.label.startswith("worker")]
    grouped = {"lead": [bar for bar in bars if not bar.label.startswith("worker")]}
    for n, bar in enumerate(workers, 1):
        # A live model's subtasks carry no number.
        grouped.setdefault(f"worker {n}" if bar.label == "worker" else bar.label, []).append(bar)
    return grouped


def timeline(result: Result) -> list[str]:
    """With a real delay the axis is time. Else it is the order of events: the fake takes none."""
    bars = result.timeline
    moments = sorted({moment for bar in bars for moment in (bar.start, bar.end)})
    if len(moments) < 2:
        return []
    timed = bool(result.facts.get("speed_up"))
    ranks = {moment: rank / (len(moments) - 1) for rank, moment in enumerate(moments)}

    def column(moment: float) -> float:
        return _WIDTH * (
            (moment - moments[0]) / (moments[-1] - moments[0]) if timed else ranks[moment]
        )

    rows = []
    for label, lane in lanes(bars).items():
        cells = ["·"] * _WIDTH
        for bar in lane:
            first = min(math.floor(column(bar.start)), _WIDTH - 1)
            for at in range(first, max(first + 1, math.floor(column(bar.end)))):
                cells[at] = "█"
        rows.append(f"{''.join(cells)} {label}")
    rows[0] += f" (0 to {moments[-1]:.2f} s)" if timed else " (in event order)"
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
    return [
        f"{branch}{' '.join(span.name.split())}{' [ours]' * span.ours}  {span.duration_ms:,.0f} ms"
        for branch, span in nested(spans)
    ]
