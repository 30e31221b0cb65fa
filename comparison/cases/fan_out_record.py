"""Reads a fan-out from a history: who did what, and what overlapped."""

import itertools

from comparison.evidence.history import Call, History
from shared.llm import markers


def planted(kind: markers.Kind, calls: list[Call]) -> list[str]:
    """The markers of one kind that these calls' replies carried."""
    return markers.find(kind, "\n".join(call.said for call in calls if call.served))


def leaders(history: History) -> list[Call]:
    return [call for call in history.calls if call.role not in ("worker", "other")]


def synthesis(history: History) -> Call | None:
    return next((call for call in reversed(leaders(history)) if planted("synthesis", [call])), None)


def findings(history: History) -> list[str]:
    return planted("finding", history.calls_by("worker"))


def shape(history: History) -> str | None:
    """Planned: code spreads a structured plan. Delegated: the model calls the workers."""
    if history.calls_by("planner"):
        return "planned"
    return "delegated" if history.calls_by("orchestrator") else None


def peak_concurrency(history: History) -> int:
    changes = []
    for call in history.calls_by("worker"):
        changes.append((call.request["n"], 1))
        if call.reply:
            changes.append((call.reply["n"], -1))
    return max(itertools.accumulate(change for _, change in sorted(changes)), default=0)


def speed_up(history: History) -> float | None:
    """Summed worker time over wall time. Time that we held a reply back is in neither."""
    workers = [call for call in history.calls_by("worker") if call.reply]
    if not workers:
        return None
    began, released, idle = workers[0].request["t"], 0.0, 0.0
    if release := history.first("released"):
        released = release["t"]
        idle = released - history.before(release).calls[-1].request["t"]
    summed = sum(call.reply["t"] - max(call.request["t"], released) for call in workers)
    return round(float(summed / (max(call.reply["t"] for call in workers) - began - idle)), 2)
