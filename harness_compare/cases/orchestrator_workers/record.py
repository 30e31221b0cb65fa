"""Reads a fan-out from a history: who did what, and what overlapped."""

import itertools

from harness_compare.cases import conformance
from harness_compare.cases.verdicts import planted
from harness_compare.results import events
from harness_compare.results.history import Call, History
from harness_compare.results.marks import Marks, noted


def leaders(history: History) -> list[Call]:
    return [call for call in history.calls if call.request.role not in ("worker", "other")]


def synthesis(history: History) -> Call | None:
    """A live model's replies carry no marker, so there it is the last one."""
    served = (call for call in reversed(leaders(history)) if call.served)
    return next((c for c in served if history.given.live or planted("synthesis", [c])), None)


def finished_workers(history: History) -> list[Call]:
    """One call for each subtask. A live model's subtasks carry no number, so there all count."""
    served = [call for call in history.calls_by("worker") if call.served]
    if history.given.live:
        return served
    return list({c.request.subtask: c for c in served if planted("finding", [c])}.values())


def combined(history: History) -> int:
    """How many findings reached the synthesis, whole."""
    call = synthesis(history)
    return conformance.carried(call.heard, finished_workers(history)) if call else 0


def shape(history: History) -> str | None:
    """Planned: code spreads a structured plan. Delegated: the model calls the workers."""
    if history.calls_by("planner"):
        return "planned"
    return "delegated" if history.calls_by("orchestrator") else None


def peak_concurrency(history: History) -> int:
    changes = []
    for call in history.calls_by("worker"):
        changes.append((call.request.n, 1))
        if call.reply:
            changes.append((call.reply.n, -1))
    return max(itertools.accumulate(change for _, change in sorted(changes)), default=0)


def at_the_peak(history: History) -> Marks:
    """The request that made the most workers in flight, and our release of them."""
    peak, workers = peak_concurrency(history), history.calls_by("worker")
    for call in workers:
        if sum(c.n <= call.n and (not c.reply or c.reply.n > call.n) for c in workers) == peak:
            release = history.after(call.request).first(events.Released)
            return noted(f"{peak} in flight", call), release
    return None


def speed_up(history: History) -> float | None:
    """Summed worker time over wall time. Time that we held a reply back is in neither."""
    workers = [(c.request.t, c.reply.t) for c in history.calls_by("worker") if c.reply]
    if not workers:
        return None
    released = idle = 0.0
    if release := history.first(events.Released):
        released, idle = release.t, release.t - history.before(release).calls[-1].request.t
    summed = sum(end - max(start, released) for start, end in workers)
    return round(summed / (max(end for _, end in workers) - workers[0][0] - idle), 2)
