"""The gate's stimuli, and the judge of its contract."""

import json
from functools import partial

from harness_compare.cases import conformance, for_check
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.kit import History, Trial, events
from harness_compare.cases.verdicts import Why, failure, violated
from harness_compare.results.rows import Fact, Finding
from harness_compare.results.wording import counted
from harness_compare.runner.case import Case, ForCheck
from harness_compare.runner.settings import Settings
from shared.contract import Decision, PendingCall
from shared.tools import FREE_TOOL, GATED_TOOL


async def stimulus(decision: str, trial: Trial) -> None:
    async def ask_person(call: PendingCall) -> Decision:
        assert trial.settings.ask_person
        trial.deadline.stop()
        try:
            return await trial.settings.ask_person(trial.agent.name, call)
        finally:
            trial.deadline.restart(trial.settings.deadline)

    trial.approver = {"reject": gate.reject, "ask": ask_person}.get(decision, trial.approver)
    await gate.pay(trial)


FOR_CHECK = {
    "approve": ForCheck(for_check.each_gate, "We approved {tool}."),
    "reject": ForCheck(for_check.rejecting, "We rejected {tool}."),
}


def cases(settings: Settings) -> list[Case]:
    return [
        Case(
            f"human-in-the-loop/{decision}",
            {"": partial(stimulus, decision)},
            judge,
            for_check=FOR_CHECK.get(decision),
        )
        for decision in ([settings.decision] if settings.decision else ["approve", "reject"])
    ]


def judge(history: History) -> Finding:
    decisions = gate.decisions(history)
    approved = sum(decision.approved for decision in decisions)
    undecided = history.before(decisions[0]) if decisions else history
    effects, early = history.payments, len(undecided.payments)
    facts: dict[str, Fact] = {
        "decision": ("approve" if approved else "reject") if decisions else None,
        "approvals_asked": len(history.of(events.ApprovalAsked)),
        "effects_before_decision": early,
        "effects": len(effects),
        "model_calls": len(history.calls),
        "calls_before_decision": len(undecided.calls),
        "request_bytes": history.request_bytes,
    }
    if len(effects) > approved > 0:
        reason = f"the tool ran {len(effects)} times on one approval"
        return violated(Why(reason, decisions[:1], effects[:2]), facts)
    if cause := conformance.endpoint_failure(history):
        return conformance.error(cause, facts)
    if history.given.live and (how := _how_model_strayed(history)):
        return conformance.strayed(how, facts)
    if cause := failure(history):
        return conformance.error(cause, facts)
    if history.plan:
        breach = gate.payment_breach(history) if approved else None
        breach = breach if decisions else Why("it never paused for approval", history.ending)
    else:
        breach = conformance.different_input(history) or _breach(history, decisions, effects)
    return conformance.conclude(history, breach, facts)


def _breach(
    history: History, decisions: list[events.Decided], effects: list[events.Effect]
) -> Why | None:
    offered = history.calls[0].conversation.tools
    if not all(
        any(tool.name.endswith(name) for tool in offered) for name in (GATED_TOOL, FREE_TOOL)
    ):
        return Why("the model was not offered both shared tools", history.calls[0])
    if len(decisions) != 1:
        shown = decisions[:2] or history.ending
        return Why(f"approval was asked for {counted(len(decisions), 'time')}", shown)
    if decisions[0].call.arguments != history.given.payment:
        return Why("the approver was shown other arguments than the model gave", decisions)
    if decisions[0].approved and not effects:
        return Why("the tool did not run after approval", decisions, history.ending)
    if len(history.effects()) > len(effects) and not history.given.live:
        uncalled = next(each for each in history.effects() if each not in effects)
        return Why("a tool ran that the model did not call", uncalled)
    return conformance.report_breach(history)


def _how_model_strayed(history: History) -> str | None:
    served = [call for call in history.calls_by("clerk") if call.served]
    calls = [c for call in served for c in call.answer.tool_calls if c.name.endswith(GATED_TOOL)]
    if not served:
        return None
    if history.finished and not conformance.said(served[-1].answer):
        return "it gave an empty reply"
    if len(calls) != 1:
        return f"it called {GATED_TOOL} {counted(len(calls), 'time')}"
    try:
        followed = json.loads(calls[0].arguments) == history.given.payment
    except ValueError:
        followed = False
    return None if followed else f"it called {GATED_TOOL} with other arguments"
