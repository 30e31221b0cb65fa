"""Steps that several stimuli share."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from comparison.evidence.history import Event
from comparison.running.holds import hold_workers
from comparison.running.trial import Trial
from shared import prompts
from shared.llm.wire import Body

ACCOUNT = "operations"
BALANCE_TASK = prompts.balance_task(ACCOUNT)
"""One call of the free tool and then an answer: the smallest run that uses a tool."""

Call = dict[str, Any]
Verdict = tuple[bool, str]
Decide = Callable[[Call], Awaitable[Verdict]]


def research_task(trial: Trial, subtasks: int) -> str:
    return prompts.research_task(trial.settings.scenario.topics[0], subtasks)


def payment_task(trial: Trial) -> str:
    payment = trial.settings.scenario.payment
    return prompts.payment_task(payment.recipient, payment.amount)


async def held_fan_out(trial: Trial, subtasks: int) -> None:
    """Run a fan-out, holding the workers' replies once, until no more requests come."""
    hold = hold_workers(trial)
    process = await trial.launch("fan_out", task=research_task(trial, subtasks))
    hold.release(await hold.gather(subtasks, process))
    await trial.finish(process)


def decide_with(trial: Trial, decide: Decide) -> None:
    async def on_asked(asked: Event) -> Body:
        approved, reason = await decide(asked["call"])
        trial.note("decision", call=asked["call"], approved=approved, reason=reason)
        return {"approved": approved, "reason": reason}

    trial.handlers["approval_asked"] = on_asked


async def approve(call: Call) -> Verdict:
    return True, ""


async def reject(call: Call) -> Verdict:
    return False, "This payment is not in the budget."


async def never(_: object) -> Any:
    await asyncio.Future()


async def pause_and_kill(trial: Trial, *, pinned: bool = False) -> list[Call]:
    """Run until approval is asked for, kill the process, and give the calls it paused on."""
    decide_with(trial, never)
    process = await trial.launch("gate", task=payment_task(trial), pinned=pinned)
    if await trial.until(lambda: trial.history.of("approval_asked"), process) != "met":
        return []
    # A person takes longer than any write that the framework still has under way.
    await trial.rest()
    await trial.kill(process)
    decide_with(trial, approve)
    return [asked["call"] for asked in trial.history.of("approval_asked")]
