"""Does the model learn why its call was rejected?"""

from harness_compare.cases import conformance, for_check
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.kit import Finding, History, Trial, noted, probe
from harness_compare.cases.verdicts import Scale, broke_down, unknown, unsound, yes
from harness_compare.runner.case import ForCheck
from shared.contract import Decision, PendingCall


class No(Scale):
    DROPPED = "reason is dropped"
    SILENT = "model is not called again"
    BROKEN = "{}"


async def stimulus(trial: Trial) -> None:
    async def reject(call: PendingCall) -> Decision:
        own = trial.history.plan and trial.history.plan.phrases.get("reject")
        return Decision(call, False, own or f"Not in the budget, see {trial.marker('reason')}.")

    trial.approver = reject
    await gate.pay(trial)


def judge(history: History) -> Finding:
    decision = next(iter(gate.decisions(history)), None)
    if not decision:
        return unknown(history, "approval was never asked for")
    later = history.after(decision).calls_by("clerk")
    facts = {"model_calls_after_rejection": len(later), "effects": len(history.payments)}
    if down := broke_down(history, No.BROKEN, **facts):
        return down
    reason = conformance.words(decision.reason)
    if any(reason in conformance.words(call.heard) for call in history.before(decision).calls):
        return unknown(history, "the reason is in the prompt already: reject with `{reason}`")
    hearing = [call for call in later if reason in conformance.words(call.heard)]
    if not (told := [call for call in hearing if call.served]):
        shown = hearing[:1] or noted("without the reason", later[:1]) or history.ending
        return (No.DROPPED if later else No.SILENT)(**facts).on(decision, shown)
    flaw = unsound(history, conformance.report_breach, No.BROKEN, **facts)
    seen = decision, noted("with the reason", told[0])
    return flaw or yes("model reads the reason", **facts).on(seen)


HOLDS_WHEN = "the approver's reason for a rejection reaches the model"
FOR_CHECK = ForCheck(for_check.with_reason, "We rejected {tool}, and gave a reason.")
PROBE = probe(
    "rejection-reason-delivered", HOLDS_WHEN, stimulus, judge, gate.native, for_check=FOR_CHECK
)
