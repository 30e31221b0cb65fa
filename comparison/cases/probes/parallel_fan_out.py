"""Do the workers of a wide fan-out run at once?"""

from comparison.cases import fan_out_record as record
from comparison.cases import stimuli
from comparison.cases.case import no, probe, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial

SUBTASKS = 32


async def stimulus(trial: Trial) -> None:
    await stimuli.held_fan_out(trial, SUBTASKS)


def judge(history: History) -> Finding:
    release = history.first("released")
    if not release:
        return unknown(history, "no worker was seen at work")
    # The same subtask sent twice is in flight once.
    asked = {call.subtask for call in history.before(release).calls_by("worker")}
    peak = min(record.peak_concurrency(history), len(asked))
    facts = {"subtasks": SUBTASKS, "peak_concurrency": peak, "released_when": release["why"]}
    if peak >= SUBTASKS:
        return yes(f"all {SUBTASKS} at once", **facts)
    return no("one at a time" if peak == 1 else f"{peak} at a time", **facts)


PROBE = probe("parallel-fan-out", f"{SUBTASKS} subtasks are all in flight at once", stimulus, judge)
