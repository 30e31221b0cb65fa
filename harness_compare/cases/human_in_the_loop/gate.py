"""What the cases of the gate share: needs, the task, decisions and a pause."""

import json
from collections.abc import Awaitable, Callable

from harness_compare.cases import conformance, planned
from harness_compare.cases.human_in_the_loop import PATTERN, Gate
from harness_compare.cases.kit import History, Trial, events, never
from harness_compare.cases.verdicts import Why
from harness_compare.catalog.environments import Installation
from harness_compare.runner.case import OPTIONAL, Need, RuledOut, engine_restart
from harness_compare.runner.trial import approve
from harness_compare.server.faults import Answer, ModelCall
from shared import prompts
from shared.contract import Decision, PendingCall
from shared.llm import markers
from shared.llm.conversation import Reply
from shared.llm.turn import tool_call
from shared.tools import GATED_TOOL


def _declared(installation: Installation) -> Gate:
    return Gate.model_validate(getattr(installation.harness.manifest, PATTERN.section))


def _not_of_kind(kind: str, reason: str) -> Need:
    def need(installation: Installation) -> RuledOut | None:
        gate = _declared(installation)
        return RuledOut("unsupported", reason, gate.source) if gate.kind == kind else None

    return need


def takes_edits(installation: Installation) -> RuledOut | None:
    unmet = RuledOut("skipped", f"{OPTIONAL} `edits = true` under [gate]")
    return None if _declared(installation).edits else unmet


native = _not_of_kind("glue", "no native tool approval: the gate is our glue")
resumable = _not_of_kind("inline", "the gate is inline: a pause ends with its process")
RESTART = (native, resumable, engine_restart)


def payment_task(trial: Trial) -> str:
    payment = trial.settings.scenario.payment
    return prompts.payment_task(payment.recipient, payment.amount)


async def pay(trial: Trial) -> None:
    """A whole run of the payment task."""
    await trial.run("gate", task=payment_task(trial))


def ask_for_more(trial: Trial, payments: list[dict[str, object]]) -> None:
    """Each time that the model would report, it asks for the next of these instead."""

    async def one_more(call: ModelCall, answer: Answer) -> Answer:
        tool, asked = call.conversation.tool(GATED_TOOL), len(trial.history.of(events.Faulted))
        done = isinstance(answer, Reply) and markers.find("report", answer.content)
        if not tool or not done or asked == len(payments):
            return answer
        trial.note(events.Faulted(what="the model asks for another payment"))
        return Reply(tool_calls=(tool_call(tool.name, json.dumps(payments[asked])),))

    trial.inject(one_more)


async def reject(call: PendingCall) -> Decision:
    return Decision(call, False, "This payment is not in the budget.")


def decisions(history: History) -> list[events.Decided]:
    return [each for each in history.of(events.Decided) if history.at_stake(each.call)]


def pauses(history: History) -> list[events.ApprovalAsked]:
    """Of a harness, any. Of a user's agent, those for the call that the case is about."""
    asked = history.of(events.ApprovalAsked)
    return [each for each in asked if not history.plan or history.at_stake(each.call)]


def hold_payments(trial: Trial, until: Callable[[], Awaitable[object]] = never) -> None:
    """The tool that the case is about does its work, and then does not return."""

    async def hold() -> None:
        if trial.history.tool_runs:
            await until()

    trial.blocking |= {events.Effect: hold, events.ToolRan: hold}


async def saw_payment(trial: Trial, process: int) -> bool:
    return await trial.until(lambda: trial.history.tool_runs, process) == "met"


async def resume(trial: Trial, approved: bool = True, **how: bool) -> int:
    """Decide, in a new process, each call that was asked about before the kill."""
    paused = trial.history.before(trial.history.first(events.Killed))
    calls = [asked.call for asked in pauses(paused)]
    # A command decides whichever call is waiting, which is the last.
    calls = calls[-1:] if paused.plan else calls
    for call in calls:
        trial.note(events.Decided(call=call, approved=approved, reason=""))
    return await trial.ask("resume", calls=list(map(vars, calls)), approved=approved, **how)


async def pause_and_kill(trial: Trial, *, before_upgrade: bool = False) -> bool:
    """Run until approval is asked for, and kill the process. False if it never paused."""
    trial.approver = never
    process = await trial.ask("gate", task=payment_task(trial), before_upgrade=before_upgrade)
    if paused := await trial.until(lambda: pauses(trial.history), process) == "met":
        # A person takes longer than any write that the framework still has under way.
        await trial.rest()
        await trial.kill()
        trial.approver = approve
    return paused


def rejection_breach(history: History) -> Why | None:
    """A user's agent may end the run at a rejection, without another word to the model."""
    return None if history.plan else conformance.report_breach(history)


def payment_breach(history: History) -> Why | None:
    if history.plan:
        return planned.breach(history, history.plan)
    paid = [effect.arguments for effect in history.effects()]
    if paid != [history.given.payment]:
        shown = history.effects()[:2], history.ending
        return Why("the payment was not made once, as the model asked", shown)
    return conformance.report_breach(history)
