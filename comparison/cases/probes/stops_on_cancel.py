"""Does a cancelled run really stop?"""

import asyncio

from comparison.cases import stimuli
from comparison.cases.case import no, probe, unknown, yes
from comparison.evidence.history import Event, History
from comparison.evidence.results import Finding
from comparison.running.holds import Hold
from comparison.running.trial import Trial

SUBTASKS = 3
# Longer than the first back-off of common clients, which may take a cancel for a lost connection.
WATCH_SECONDS = 1.0


async def cancel_while_held(trial: Trial, action: str, task: str, role: str, calls: int) -> None:
    hold = Hold(trial, lambda call: call.role == role)
    go = asyncio.Event()

    async def when_held(_: Event) -> None:
        await go.wait()

    trial.handlers["cancel_ready"] = when_held
    process = await trial.launch(action, task=task)
    if await hold.gather(calls, process) == "ended":
        return
    go.set()
    if await trial.until(lambda: trial.history.of("cancelled"), process) == "met":
        await trial.rest()
        hold.release("cancelled")
        await trial.rest(WATCH_SECONDS)
        trial.note("watched")


async def fan_out(trial: Trial) -> None:
    task = stimuli.research_task(trial, SUBTASKS)
    await cancel_while_held(trial, "cancel_fan_out", task, "worker", SUBTASKS)


async def agent(trial: Trial) -> None:
    await cancel_while_held(trial, "cancel_agent", stimuli.BALANCE_TASK, "clerk", 1)


def judge(history: History) -> Finding:
    calls = effects = 0
    for trial in map(history.trial, TRIALS):
        cancel = trial.first("cancelled")
        if not cancel or not trial.first("watched") or trial.first("crashed"):
            return unknown(trial, "the run was never cancelled with replies held")
        calls += len(trial.after(cancel).calls)
        effects += len(trial.after(cancel).effects())
    facts = {"model_calls_after_cancel": calls, "effects_after_cancel": effects}
    if effects:
        return no("tool runs after cancel", **facts)
    return no("model calls go on", **facts) if calls else yes("nothing new starts", **facts)


TRIALS = {"fan-out": fan_out, "agent": agent}
PROBE = probe(
    "stops-on-cancel",
    "cancelled while replies are held, then released: no new model call or effect starts",
    TRIALS,
    judge,
)
