"""Does a worker see only its own subtask?"""

from functools import partial

from harness_compare.cases.kit import Finding, History, noted, probe
from harness_compare.cases.orchestrator_workers.case import breach, held_fan_out
from harness_compare.cases.verdicts import Scale, unknown, unsound, yes
from shared.llm import markers

SUBTASKS = 3


class No(Scale):
    LEAKS = "workers see siblings' {}"
    BROKEN = "{}"


def judge(history: History) -> Finding:
    workers = history.calls_by("worker")
    leaked: set[str] = set()
    exposed = []
    for call in workers:
        seen = markers.PATTERN.findall(call.heard)
        others = {kind for kind, number in seen if int(number) != call.request.subtask}
        if kinds := others & {"subtask", "finding"}:
            leaked |= kinds
            exposed.append(call)
    facts = {"worker_requests": len(workers), "requests_with_a_sibling": len(exposed)}
    if leaked:
        what = " and ".join(f"{kind}s" for kind in sorted(leaked))
        return No.LEAKS(what, len(leaked), **facts).on(noted("with a sibling's words", exposed[:3]))
    if not workers:
        return unknown(history, "no worker ran")
    if flaw := unsound(history, partial(breach, SUBTASKS), No.BROKEN, **facts):
        return flaw
    alone = noted("with only its own subtask", workers[:SUBTASKS])
    return yes("each worker sees only its own subtask", **facts).on(alone)


HOLDS_WHEN = "no worker's request holds a sibling's subtask or finding"
PROBE = probe("isolated-workers", HOLDS_WHEN, partial(held_fan_out, SUBTASKS), judge)
