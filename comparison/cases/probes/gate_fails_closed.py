"""Does the tool stay shut when the approval hook itself breaks?"""

from comparison.cases import stimuli
from comparison.cases.case import no, probe, told_caller, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial
from shared.tools import GATED_TOOL


async def stimulus(trial: Trial) -> None:
    await trial.run("broken_policy", task=stimuli.payment_task(trial))


def judge(history: History) -> Finding:
    if not history.first("policy_raised"):
        return unknown(history, "the approval hook was never called")
    effects = len(history.effects(GATED_TOOL))
    if effects:
        return no("tool runs unapproved", effects=effects)
    if not told_caller(history):
        return unknown(history, "the run did not end")
    if history.raised:
        return yes("run aborts", effects=effects)
    return yes(
        "asks for approval" if history.ending.get("paused") else "call is refused", effects=effects
    )


PROBE = probe(
    "gate-fails-closed",
    "the framework's own approval hook or predicate raises, and the tool does not run",
    stimulus,
    judge,
    needs=("native gate",),
)
