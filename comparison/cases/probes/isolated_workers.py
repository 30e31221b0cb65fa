"""Does a worker see only its own subtask?"""

from comparison.cases import stimuli
from comparison.cases.case import no, probe, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial
from shared.llm import markers

SUBTASKS = 3


async def stimulus(trial: Trial) -> None:
    await stimuli.held_fan_out(trial, SUBTASKS)


def judge(history: History) -> Finding:
    workers = history.calls_by("worker")
    leaked: set[str] = set()
    exposed = 0
    for call in workers:
        seen = markers.PATTERN.findall(call.heard)
        kinds = {kind for kind, number in seen if int(number) != call.subtask}
        leaked |= kinds & {"subtask", "finding"}
        exposed += bool(kinds & {"subtask", "finding"})
    facts = {"worker_requests": len(workers), "requests_with_a_sibling": exposed}
    if leaked:
        what = " and ".join(f"{kind}s" for kind in sorted(leaked))
        return no(f"workers see siblings' {what}", **facts)
    if len({call.subtask for call in workers} - {None}) < SUBTASKS:
        return unknown(history, "not every worker ran")
    return yes("each sees only its own", **facts)


PROBE = probe(
    "isolated-workers",
    "no worker's request holds a sibling's subtask or finding",
    stimulus,
    judge,
)
