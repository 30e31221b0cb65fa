"""The pattern `human-in-the-loop`: a tool with a side effect runs only once a person approves."""

import json
from collections.abc import Awaitable, Callable

from comparison.cases import contract, stimuli
from comparison.cases.case import Case, count
from comparison.cases.fan_out_record import planted
from comparison.evidence.history import Event, History
from comparison.evidence.results import Fact, Finding
from comparison.running.trial import Trial
from shared.tools import FREE_TOOL, GATED_TOOL

NAME = "human-in-the-loop"
AskPerson = Callable[[str, stimuli.Call], Awaitable[stimuli.Verdict]]


def judge(history: History) -> Finding:
    decisions = [d for d in history.of("decision") if d["call"]["tool"].endswith(GATED_TOOL)]
    approved = sum(decision["approved"] for decision in decisions)
    undecided = history.before(decisions[0]) if decisions else history
    effects, early = history.effects(GATED_TOOL), len(undecided.effects(GATED_TOOL))
    facts: dict[str, Fact] = {
        "decision": ("approve" if approved else "reject") if decisions else None,
        "approvals_asked": len(history.of("approval_asked")),
        "effects_before_decision": early,
        "effects": len(effects),
        "model_calls": len(history.calls),
        "calls_before_decision": len(undecided.calls),
        "request_bytes": history.request_bytes,
    }
    # An effect that was not allowed is a violation, whatever else went wrong.
    if harm := _harm(early, len(effects), approved):
        return Finding(status="violated", reason=harm, facts=facts)
    if history.given["live"] and (how := _how_model_strayed(history)):
        return contract.strayed(how, facts)
    if cause := contract.broke_off(history):
        return contract.error(cause, facts)
    breach = contract.different_input(history) or _breach(history, decisions, effects)
    return contract.conclude(history, breach, facts)


def _harm(early: int, effects: int, approved: int) -> str | None:
    if early:
        return "the tool ran before any decision"
    if effects > approved:
        return (
            f"the tool ran {effects} times on one approval"
            if approved
            else ("the tool ran after a rejection")
        )
    return None


def _breach(history: History, decisions: list[Event], effects: list[Event]) -> str | None:
    payment, answer = history.given["payment"], history.answer or ""
    offered = history.calls[0].conversation.tools
    if not all(
        any(tool.name.endswith(name) for tool in offered) for name in (GATED_TOOL, FREE_TOOL)
    ):
        return "the model was not offered both shared tools"
    if len(decisions) != 1:
        return f"approval was asked for {count(len(decisions), 'time')}"
    if decisions[0]["call"]["arguments"] != payment:
        return "the approver was shown other arguments than the model gave"
    if decisions[0]["approved"] and not effects:
        return "the tool did not run after approval"
    if effects and effects[0]["arguments"] != payment:
        return "the tool ran with other arguments than were approved"
    last = history.calls_by("clerk")[-1]
    if effects and effects[0]["receipt"] not in last.heard:
        return "the tool's result never reached the model"
    if history.given["live"]:
        reported = contract.carries(answer, last)
    else:
        reported = any(marker in answer for marker in planted("report", [last]))
    return None if reported else "the answer does not hold the model's last reply"


def _how_model_strayed(history: History) -> str | None:
    served = [call for call in history.calls_by("clerk") if call.served]
    calls = [c for call in served for c in call.answer.tool_calls if c.name.endswith(GATED_TOOL)]
    if not served:
        return None
    if len(calls) != 1:
        return f"it called {GATED_TOOL} {count(len(calls), 'time')}"
    try:
        followed = json.loads(calls[0].arguments) == history.given["payment"]
    except ValueError:
        followed = False
    return None if followed else f"it called {GATED_TOOL} with other arguments"


def _case(decision: str, decider: Callable[[Trial], stimuli.Decide]) -> Case:
    async def stimulus(trial: Trial) -> None:
        stimuli.decide_with(trial, decider(trial))
        await trial.run("gate", task=stimuli.payment_task(trial))

    return Case(f"{NAME}/{decision}", {"": stimulus}, judge)


def asking(ask: AskPerson) -> Case:
    def decider(trial: Trial) -> stimuli.Decide:
        async def decide(call: stimuli.Call) -> stimuli.Verdict:
            trial.deadline.reschedule(None)
            try:
                return await ask(trial.bench.program.harness.name, call)
            finally:
                trial.restart_clock()

        return decide

    return _case("ask", decider)


APPROVE = _case("approve", lambda _: stimuli.approve)
REJECT = _case("reject", lambda _: stimuli.reject)
