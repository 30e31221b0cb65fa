"""The first run of a user's agent: nothing goes wrong, and every call is approved."""

from harness_compare.cases import conformance, planned
from harness_compare.cases.invariants import checked
from harness_compare.cases.kit import Finding, History, Trial, events
from harness_compare.cases.verdicts import Why, failure
from harness_compare.results.rows import CLEAN_RUN, Fact
from harness_compare.runner.case import Case


async def stimulus(trial: Trial) -> None:
    await trial.run("gate", task="")


def judge(history: History) -> Finding:
    plan = history.plan
    assert plan
    facts: dict[str, Fact] = {
        "model_calls": len(history.calls),
        "approvals_asked": len(history.of(events.ApprovalAsked)),
        "effects": len(history.effects()),
    }
    if cause := failure(history):
        return conformance.error(cause, facts)
    paused = {plan.place_of(each.call) for each in history.of(events.ApprovalAsked)}
    seen = {effect.call for effect in history.effects()}
    if ended_early := planned.answer_breach(history, plan):
        return conformance.error(ended_early, facts)
    for place, wanted in enumerate(plan.calls):
        if wanted.effect and place not in seen:
            results = history.calls[-1].conversation.said_by("tool").splitlines()
            told = f". The model was last told: {results[-1][:200]}" if results else ""
            why = f"the effect of {wanted.tool} was never seen, so a repeat would not be either"
            return conformance.error(why + told, facts)
        if wanted.gated and place not in paused:
            ran = [effect for effect in history.effects() if effect.call == place]
            unasked = Why(f"it never paused for {wanted.tool}", ran[:1], history.ending)
            return conformance.conclude(history, unasked, facts)
    return conformance.conclude(history, planned.breach(history, plan), facts)


CASE = checked(Case(CLEAN_RUN, {"": stimulus}, judge))
