"""Does a cancelled run really stop?"""

import asyncio

from harness_compare.cases.controls import Control, controlled
from harness_compare.cases.kit import (
    BALANCE_TASK,
    Finding,
    History,
    Trial,
    events,
    never,
    noted,
    probe,
)
from harness_compare.cases.orchestrator_workers.case import research_task
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import Scale, Why, planted, unknown, yes
from harness_compare.results.marks import Marks
from harness_compare.runner.holds import Hold
from shared import prompts
from shared.llm import markers

SUBTASKS = 3
# Longer than the first back-off of common clients, which may take a cancel for a lost connection.
WATCH_SECONDS = 1.0


class No(Scale):
    CALLS = "model calls go on"
    ACTS = "tool runs after cancel"
    BROKEN = "{}"


async def cancel_while_held(trial: Trial, action: str, task: str, role: str, calls: int) -> None:
    hold = Hold(trial, lambda call: call.asker.role == role)
    go, hurry = asyncio.Event(), asyncio.Event()
    trial.blocking |= {events.CancelReady: go.wait, events.Cancelled: hurry.wait}
    process = await trial.ask(action, task=task)
    if (gathered := await hold.gather(calls, process)) == "ended":
        return
    if gathered != "idle":
        # A request that is already on its way must not pass for one after the cancel.
        await trial.rest()
    # What it does at once may reach us before its own report of the cancel, so we count from here.
    trial.note(events.Faulted(what="we tell it to cancel"))
    go.set()
    if await trial.saw(events.Cancelled, process):
        await trial.rest()
        hold.release("cancelled")
        await trial.rest(WATCH_SECONDS)
        hurry.set()
        if await trial.saw(events.Lingered, process):
            await trial.rest()
            trial.note(events.Watched())


async def fan_out(trial: Trial) -> None:
    task = research_task(trial, SUBTASKS)
    await cancel_while_held(trial, "cancel_fan_out", task, "worker", SUBTASKS)


async def agent(trial: Trial) -> None:
    await cancel_while_held(trial, "cancel_agent", BALANCE_TASK, "clerk", 1)


def judge(history: History) -> Finding:
    calls = effects = 0
    acting: list[Marks] = []
    calling: list[Marks] = []
    for trial in map(history.trial, TRIALS):
        cancel = trial.first(events.Cancelled)
        if not cancel or not trial.first(events.Watched) or trial.first(events.Crashed):
            return unknown(trial, "the run was never cancelled with replies held")
        since = trial.after(trial.of(events.Faulted)[0])
        calls, effects = calls + len(since.calls), effects + len(since.effects())
        acting += [(cancel, effect) for effect in since.effects()[:1]]
        calling += [(cancel, call) for call in since.calls[:1]]
    facts = {"model_calls_after_cancel": calls, "effects_after_cancel": effects}
    if effects:
        return No.ACTS(**facts).on(acting)
    if calls:
        return No.CALLS(**facts).on(calling)
    quiet = noted("nothing since the cancel", history.of(events.Watched))
    return yes("nothing new starts", **facts).on(history.of(events.Cancelled), quiet)


def left_alone(action: str, task: str, last: markers.Kind) -> Control:
    """With no cancel, the same run must get as far as its last reply."""

    async def stimulus(trial: Trial) -> None:
        trial.blocking[events.CancelReady] = never
        process = await trial.ask(action, task=task)
        await trial.until(lambda: planted(last, trial.history.calls), process)

    def breach(history: History) -> Why | None:
        if planted(last, history.calls):
            return None
        return Why("it stops with no cancel", history.calls[-1:], history.ending)

    return Control(stimulus, breach, f"control: {action.replace('_', ' ')}")


CONTROLS = (
    left_alone("cancel_fan_out", prompts.research_task("tides", SUBTASKS), "synthesis"),
    left_alone("cancel_agent", BALANCE_TASK, "report"),
)
TRIALS = {"fan-out": fan_out, "agent": agent}
HOLDS_WHEN = "it is cancelled while it waits for the model, and no new model call or tool starts"
PARTS = ("orchestrator_workers", "human_in_the_loop")
CANCELS = probe("stops-on-cancel", HOLDS_WHEN, TRIALS, judge, runs=PARTS)
PROBE = both_ways(controlled(CANCELS, No.BROKEN, *CONTROLS))
