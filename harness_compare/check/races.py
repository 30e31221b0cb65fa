"""Tells a no that every run would get from one that rests on a race which we do not control."""

import asyncio
from collections.abc import Awaitable, Callable

from harness_compare.results import events
from harness_compare.results.history import History
from harness_compare.results.rows import RACED, CrashPoint, Result
from harness_compare.runner.one_case import badness

_TRIES = 4
Again = Callable[[int, int | None], Awaitable[Result]]
"""Runs the case again, given a number for that run, and the only step to kill at."""


def _racing_steps(row: Result) -> list[CrashPoint]:
    """The broken ones, if all are kills at a request, where the agent's writes may be under way.

    At the reply that follows, it is killed in the same place once it has come to rest.
    """
    broken = [point for point in row.sweep if not point.holds]
    at_requests = all(
        point.holds is False and point.step.startswith("model request") for point in broken
    )
    return broken * at_requests


def _rests_on_timing(row: Result, history: History) -> bool:
    """Approvals that we could only start together, or retries that may end near our limit."""
    twice = [key for key, n in row.facts.items() if key.startswith("effects_") and n not in (0, 1)]
    unforced = twice == ["effects_racing"] and not history.of(events.StoreTouched)
    return unforced or "attempts_so_far" in row.facts


async def settle(row: Result, history: History, again: Again) -> None:
    """Marks a no that does not come every time. One that does is left as it is."""
    steps: list[CrashPoint | None] = [*_racing_steps(row)] or [None] * _rests_on_timing(
        row, history
    )
    noes = 1
    for step in steps:
        only = step.number if step else None
        runs = await asyncio.gather(*(again(number, only) for number in range(_TRIES)))
        held = any(_held(run, step) for run in runs)
        if not held or any(run.status == "violated" for run in runs):
            return
        noes = max(noes, 1 + sum(run.holds is False for run in runs))
    if steps:
        row.facts[RACED] = True
        row.verdict = f"{row.verdict}, in {noes} of {_TRIES + 1} runs: this rests on a race"


def weight(row: Result) -> tuple[object, ...]:
    """To sort by. A no that may not come again must not hide one that does, or an error."""
    is_steady = RACED not in row.facts and (row.holds is False or row.status != "ok")
    return is_steady, badness(row)


def _held(run: Result, step: CrashPoint | None) -> bool:
    """In another run the same number may be another step, which says nothing of this one."""
    if step:
        return [(point.step, point.holds) for point in run.sweep] == [(step.step, True)]
    return bool(run.holds)
