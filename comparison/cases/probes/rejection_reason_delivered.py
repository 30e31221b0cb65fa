"""Does the model learn why its call was rejected?"""

from comparison.cases import stimuli
from comparison.cases.case import no, probe, told_caller, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial
from shared.llm import markers


async def stimulus(trial: Trial) -> None:
    async def reject(call: stimuli.Call) -> stimuli.Verdict:
        return False, f"Not in the budget, see {trial.marker('reason')}."

    stimuli.decide_with(trial, reject)
    await trial.run("gate", task=stimuli.payment_task(trial))


def judge(history: History) -> Finding:
    decision = history.first("decision")
    if not decision:
        return unknown(history, "approval was never asked for")
    later = history.after(decision).calls_by("clerk")
    facts = {"model_calls_after_rejection": len(later), "effects": len(history.effects())}
    (reason,) = markers.find("reason", decision["reason"])
    if any(reason in call.heard for call in later):
        return yes("model reads the reason", **facts)
    if not told_caller(history):
        return unknown(history, "the run did not end")
    verdict = "reason is dropped" if later else "model is not called again"
    return no(verdict, **facts)


PROBE = probe(
    "rejection-reason-delivered",
    "the approver's reason reaches the model",
    stimulus,
    judge,
    needs=("native gate",),
)
