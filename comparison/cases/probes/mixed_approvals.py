"""Does each call of one turn get its own outcome?"""

from comparison.cases import stimuli
from comparison.cases.case import failure, no, probe, told_caller, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial
from shared import prompts
from shared.tools import FREE_TOOL, GATED_TOOL

APPROVED, REJECTED = "Approved Ltd", "Rejected Ltd"


async def stimulus(trial: Trial) -> None:
    async def decide(call: stimuli.Call) -> stimuli.Verdict:
        rejected = call["arguments"].get("recipient") == REJECTED
        return await (stimuli.reject if rejected else stimuli.approve)(call)

    stimuli.decide_with(trial, decide)
    payments = [prompts.payment_task(APPROVED, 10), prompts.payment_task(REJECTED, 20)]
    await trial.run("gate", task=" ".join([stimuli.BALANCE_TASK, *payments]))


def judge(history: History) -> Finding:
    if not any(len(call.answer.tool_calls) == 3 for call in history.calls):
        return unknown(history, "the model never made its three calls")
    paid = [effect["arguments"]["recipient"] for effect in history.effects(GATED_TOOL)]
    runs = {
        "free": len(history.effects(FREE_TOOL)),
        "approved": paid.count(APPROVED),
        "rejected": paid.count(REJECTED),
    }
    facts = {f"{name}_runs": number for name, number in runs.items()}
    approval = next(
        (d for d in history.of("decision") if d["call"]["arguments"].get("recipient") == APPROVED),
        None,
    )
    if runs["rejected"]:
        return no("rejected call ran", **facts)
    if (history.before(approval) if approval else history).effects(GATED_TOOL):
        return no("gated call ran unapproved", **facts)
    if not told_caller(history):
        return unknown(history, "the run did not end")
    if history.raised:
        return no("run aborts", **facts, error=failure(history))
    for name in ("approved", "free"):
        if runs[name] != 1:
            return no(f"{name} call {'ran twice' if runs[name] else 'never ran'}", **facts)
    if not any(d["call"]["arguments"].get("recipient") == REJECTED for d in history.of("decision")):
        return no("a gated call never reaches the approver", **facts)
    if any(asked["call"]["tool"].endswith(FREE_TOOL) for asked in history.of("approval_asked")):
        return no("free call needs approval too", **facts)
    if not all(effect["receipt"] in (history.answer or "") for effect in history.effects()):
        return no("a result never reaches the model", **facts)
    return yes("each gets its own outcome", **facts)


PROBE = probe(
    "mixed-approvals",
    "a free, an approved and a rejected call in one turn each get the right outcome",
    stimulus,
    judge,
    needs=("native gate",),
)
