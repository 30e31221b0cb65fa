"""Do the workers of a wide fan-out run at once?"""

from dataclasses import replace
from functools import partial

from harness_compare.cases.kit import Finding, History, events, probe
from harness_compare.cases.orchestrator_workers import record
from harness_compare.cases.orchestrator_workers.case import breach, held_fan_out
from harness_compare.cases.verdicts import Scale, unknown, unsound, yes
from harness_compare.results.rows import Fact
from harness_compare.runner.case import Stimulus

# Wider than a default thread pool, which has up to 32 threads, depending on the machine's cores.
SUBTASKS = 40
AGAIN = "with a longer wait"
# At a real limit, the next worker follows a release sooner than this.
_AT_ONCE_SECONDS = 0.5
_MOST_GRACE_SECONDS = 30


class No(Scale):
    NARROW = "{} at a time"
    BROKEN = "{}"


def _asked_before(release: events.Released, history: History) -> set[int | None]:
    """The same subtask sent twice is in flight once."""
    return {call.request.subtask for call in history.before(release).calls_by("worker")}


def again_if_in_doubt(history: History) -> dict[str, Stimulus]:
    """A worker that came late may have waited for a timer, and not for a free place.

    A busy engine may lose a task, and retry it. The second run outwaits such a gap.
    """
    release = history.first(events.Released)
    if not release or unsound(history, partial(breach, SUBTASKS), No.BROKEN):
        return {}
    asked, workers = _asked_before(release, history), history.calls_by("worker")
    late = next((call.request for call in workers if call.request.subtask not in asked), None)
    if not late or (late.t - release.t < _AT_ONCE_SECONDS and not history.first(events.Starved)):
        return {}
    gap = late.t - history.before(release).calls_by("worker")[-1].request.t
    return {AGAIN: partial(held_fan_out, SUBTASKS, grace=min(2 * gap, _MOST_GRACE_SECONDS))}


def judge(history: History) -> Finding:
    """Workers that were seen in flight together are proof, so the wider run decides."""
    first, again = _judge_one(history.trial("")), history.trial(AGAIN)
    if not again.events:
        return first
    second = _judge_one(again)
    if second.holds is None:
        return second
    return max(first, second, key=lambda each: int(each.facts.get("peak_concurrency") or 0))


def _judge_one(history: History) -> Finding:
    release = history.first(events.Released)
    if not release:
        return unknown(history, "no worker was seen at work")
    peak = min(record.peak_concurrency(history), len(_asked_before(release, history)))
    facts: dict[str, Fact] = {
        "subtasks": SUBTASKS,
        "peak_concurrency": peak,
        "released_when": release.why,
    }
    if flaw := unsound(history, partial(breach, SUBTASKS), No.BROKEN, **facts):
        return flaw
    seen = release, record.at_the_peak(history)
    if peak < SUBTASKS:
        return No.NARROW("one" if peak == 1 else peak, SUBTASKS - peak, **facts).on(seen)
    return yes(f"all {SUBTASKS} at once", **facts).on(seen)


HOLDS_WHEN = f"{SUBTASKS} subtasks are all in flight at once"
_WIDE = probe("parallel-fan-out", HOLDS_WHEN, partial(held_fan_out, SUBTASKS), judge)
PROBE = replace(_WIDE, then=again_if_in_doubt)
