"""Do the workers of a wide fan-out run at once?"""

from functools import partial

from harness_compare.cases.kit import Finding, History, events, probe
from harness_compare.cases.orchestrator_workers import record
from harness_compare.cases.orchestrator_workers.case import breach, held_fan_out
from harness_compare.cases.verdicts import Scale, unknown, unsound, yes
from harness_compare.results.rows import Fact

# Wider than a default thread pool, which has up to 32 threads, depending on the machine's cores.
SUBTASKS = 40


class No(Scale):
    NARROW = "{} at a time"
    BROKEN = "{}"


def judge(history: History) -> Finding:
    release = history.first(events.Released)
    if not release:
        return unknown(history, "no worker was seen at work")
    # The same subtask sent twice is in flight once.
    asked = {call.request.subtask for call in history.before(release).calls_by("worker")}
    peak = min(record.peak_concurrency(history), len(asked))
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
PROBE = probe("parallel-fan-out", HOLDS_WHEN, partial(held_fan_out, SUBTASKS), judge)
