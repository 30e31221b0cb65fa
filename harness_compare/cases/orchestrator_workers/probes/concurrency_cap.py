"""Does the framework's own cap hold a fan-out to the width asked for?"""

from functools import partial

from harness_compare.cases.controls import Control, controlled
from harness_compare.cases.kit import Finding, History, Trial, probe
from harness_compare.cases.orchestrator_workers import record
from harness_compare.cases.orchestrator_workers.case import breach, research_task
from harness_compare.cases.verdicts import Scale, Why, unknown, unsound, yes
from harness_compare.runner.holds import hold_workers

SUBTASKS = 12
LIMIT = 4
# Some frameworks run four at once whatever they are asked. Any default thread pool has five.
OTHER_LIMIT = 5


class No(Scale):
    TIGHT = "only {} at a time"
    LEAKS = "{} at once despite the cap"
    BROKEN = "{}"


async def stimulus(limit: int, trial: Trial) -> None:
    hold = hold_workers(trial)
    process = await trial.ask("capped_fan_out", task=research_task(trial, SUBTASKS), limit=limit)
    # Every wave is held, since a cap may leak only after the first.
    while (why := await hold.gather(SUBTASKS, process)) != "ended":
        hold.release(why, hold_next=True)


def judge(history: History) -> Finding:
    peak = record.peak_concurrency(history)
    if not peak:
        return unknown(history, "no worker was seen at work")
    done = len(record.finished_workers(history))
    facts = {"limit": LIMIT, "peak_concurrency": peak, "subtasks_done": done}
    if flaw := unsound(history, partial(breach, SUBTASKS), No.BROKEN, **facts):
        return flaw
    seen = record.at_the_peak(history)
    if peak != LIMIT:
        return (No.LEAKS if peak > LIMIT else No.TIGHT)(peak, abs(peak - LIMIT), **facts).on(seen)
    return yes(f"exactly {LIMIT} at once", **facts).on(seen)


def _ignores_the_number(history: History) -> Why | None:
    peak = record.peak_concurrency(history)
    if peak == OTHER_LIMIT:
        return None
    shown = record.at_the_peak(history) or history.ending
    return Why(f"asked for {OTHER_LIMIT}, it ran {peak} at once", shown)


HOLDS_WHEN = (
    f"the framework's own cap is set to {LIMIT}, and exactly {LIMIT} of {SUBTASKS} workers run "
    "at once"
)
WIDER = Control(partial(stimulus, OTHER_LIMIT), _ignores_the_number)
PROBE = controlled(
    probe("concurrency-cap", HOLDS_WHEN, partial(stimulus, LIMIT), judge), No.BROKEN, WIDER
)
