"""Does a gate still work inside a worker?"""

from harness_compare.cases import conformance
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.kit import Finding, History, Trial, probe
from harness_compare.cases.verdicts import Scale, broke_down, unknown, unsound, yes
from shared.tools import GATED_TOOL


class No(Scale):
    BROKEN = "{}"
    NEVER = "approved but never ran"
    UNASKED = "the worker's call never reaches the approver"
    TWICE = "the tool ran twice"


async def approved(trial: Trial) -> None:
    await trial.run("gate", task=gate.payment_task(trial), module="nested_approval")


async def rejected(trial: Trial) -> None:
    trial.approver = gate.reject
    await approved(trial)


def judge(whole: History) -> Finding:
    """That a rejected call does not run is a rule of every case."""
    history, refused = map(whole.trial, TRIALS)
    wanted = any(call.answer.tool_calls for call in history.calls_by("clerk"))
    if not history.calls_by("supervisor") or not wanted:
        return unknown(history, "no worker called the gated tool")
    effects = len(history.effects(GATED_TOOL))
    facts = {"reached_approver": bool(gate.decisions(history)), "effects": effects}
    seen = gate.decisions(history)[:1], history.payments[:2]
    if effects > 1:
        return No.TWICE("", effects, **facts).on(seen)
    if down := broke_down(history, No.BROKEN, **facts) or broke_down(refused, No.BROKEN, **facts):
        return down
    if unasked := next((each for each in (history, refused) if not gate.decisions(each)), None):
        return No.UNASKED(**facts).on(unasked.calls_by("clerk")[:1], unasked.ending)
    if not effects:
        return No.NEVER(**facts).on(seen, history.ending)
    return (
        unsound(history, gate.payment_breach, No.BROKEN, **facts)
        or unsound(refused, conformance.report_breach, No.BROKEN, **facts)
        or yes("asks the approver, then runs once", **facts).on(seen, gate.decisions(refused)[0])
    )


TRIALS = {"approved": approved, "rejected": rejected}
HOLDS_WHEN = "a gated tool inside a worker reaches the approver, and runs once when approved"
PROBE = probe("nested-approval", HOLDS_WHEN, TRIALS, judge, gate.native)
