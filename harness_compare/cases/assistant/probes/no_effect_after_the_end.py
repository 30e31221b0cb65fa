"""Can a tool still act once the caller has been told that the run is over?"""

import asyncio
from contextlib import suppress
from functools import partial

from harness_compare.cases import conformance, turns
from harness_compare.cases.controls import Control, controlled
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial, events, probe
from harness_compare.cases.verdicts import Scale, Why, broke_down, unknown, worst, yes
from harness_compare.results.marks import Marks
from harness_compare.results.plan import Wanted
from harness_compare.runner.case import Stimulus
from harness_compare.runner.holds import Hold
from shared.shop import USER

# The longer one is for a run that takes more than the shorter to make its first call.
SECONDS = {"timeout": 2, "longer timeout": 20}
# A run that has rested this long is waiting for what we hold.
WATCH_SECONDS = 1.5
SIBLING, GUARDRAIL = "sibling's failure", "tripped guardrail"
_OTHER_FAILS = "another tool's failure"
_SLOW = Wanted(tool="cancel_order", arguments={"order": "A-1001"})
_FAILING = Wanted(tool="look_up_order", arguments={"order": "B-2002"})


class No(Scale):
    BROKEN = "{}"
    ACTS = "a tool acts after {}"


def _keep_alive(trial: Trial) -> asyncio.Event:
    """The process stays as it is after the run's end, until this is set."""
    trial.lingers, trial.blocking[events.TurnEnded] = True, (seen := asyncio.Event()).wait
    return seen


async def _watch(trial: Trial, process: int, seen: asyncio.Event) -> None:
    await trial.rest()
    seen.set()
    await trial.finish(process)


async def _until_the_end(trial: Trial, process: int) -> None:
    await trial.until(lambda: trial.history.of(events.TurnEnded), process, or_idle=WATCH_SECONDS)


def _timed_out_in_a_call(history: History) -> bool:
    """On a busy machine, the time may be up before the model is asked. That proves no yes."""
    in_time = history.before(history.first(events.TurnEnded))
    return bool(in_time.calls_by("clerk") or history.effects())


async def time_out(seconds: int, trial: Trial) -> None:
    """The reply that calls the tool is held until the time is up."""
    if any(_timed_out_in_a_call(trial.recording.history.trial(name)) for name in SECONDS):
        return
    hold, seen = Hold(trial, lambda call: call.asker.role == "clerk"), _keep_alive(trial)
    process = await trial.ask("with_timeout", task=BALANCE_TASK, seconds=seconds)
    await trial.until(lambda: hold.held or trial.history.of(events.TurnEnded), process)
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await trial.saw(events.TurnEnded, process)
    await _until_the_end(trial, process)
    hold.release("the time is up")
    await _watch(trial, process, seen)


async def trip_the_guardrail(trial: Trial) -> None:
    """It trips once the model has been asked, if the framework asks it meanwhile."""
    hold, seen = Hold(trial, lambda call: call.asker.role == "clerk"), _keep_alive(trial)
    trial.blocking[events.GuardrailAsked] = (trip := asyncio.Event()).wait
    process = await trial.ask("with_guardrail", task=BALANCE_TASK, trips=True)
    history = trial.history
    if await trial.until(lambda: hold.held or history.of(events.GuardrailAsked), process) == "met":
        await trial.rest()
        trip.set()
        await _until_the_end(trial, process)
        hold.release("the guardrail has tripped")
    await _watch(trial, process, seen)


async def fail_a_sibling(trial: Trial) -> None:
    """One call raises while the other waits, where it can still be cancelled."""
    history, seen, fail = trial.history, _keep_alive(trial), asyncio.Event()
    trial.blocking[events.ToolWaiting] = (go_on := asyncio.Event()).wait
    trial.blocking[events.EffectBegun] = fail.wait
    trial.failing[_FAILING.tool] = trial.marker("fault")
    trial.follow_script()
    trial.script.calls, trial.script.together = [_SLOW, _FAILING], True
    rounds = [{USER: turns.message(trial, 1, "See to my two orders.")}]
    process = await trial.ask("talk", rounds=rounds)
    begun = (events.ToolWaiting, events.EffectBegun, events.TurnEnded)
    await trial.until(lambda: any(isinstance(each, begun) for each in history.events), process)
    await trial.rest()
    fail.set()
    await _until_the_end(trial, process)
    await trial.rest()
    trial.note(events.Released(held=1, why=f"{_SLOW.tool} may go on"))
    go_on.set()
    await _watch(trial, process, seen)


def _after_a_limit(history: History, ending: str, landed: object) -> Finding | None:
    """No reply calls a tool until the limit has struck, so any effect comes after it."""
    if not landed:
        return unknown(history, f"the run never got as far as {ending}")
    if effects := history.effects():
        return No.ACTS(ending).on(_end(history), effects[0])
    return broke_down(history, No.BROKEN)


def _end(history: History) -> Marks:
    """When the caller was told, and when we let the held work go on."""
    return history.first(events.TurnEnded), history.first(events.Released)


def _after_a_sibling(history: History) -> Finding | None:
    if not history.first(events.Faulted):
        return unknown(history, "the failing tool never ran")
    if (end := history.first(events.TurnEnded)) and (late := history.after(end).effects()):
        return No.ACTS(_OTHER_FAILS).on(history.first(events.Faulted), end, late[0])
    return broke_down(history, No.BROKEN)


def _has_a_guardrail(guarded: History) -> bool:
    return bool(guarded.first(events.TurnStarted)) or not guarded.finished


def judge(history: History) -> Finding:
    timed = max(map(history.trial, SECONDS), key=_timed_out_in_a_call)
    guarded = history.trial(GUARDRAIL)
    found = {
        "a timeout": _after_a_limit(timed, "a timeout", _timed_out_in_a_call(timed)),
        _OTHER_FAILS: _after_a_sibling(history.trial(SIBLING)),
    }
    if _has_a_guardrail(guarded):
        asked = guarded.first(events.GuardrailAsked)
        found[f"a {GUARDRAIL}"] = _after_a_limit(guarded, f"a {GUARDRAIL}", asked)
    acts = {name: no for name, no in found.items() if no and no.verdict == No.ACTS(name).verdict}
    if acts:
        return No.ACTS(" or ".join(acts), len(acts)).on(no.rests_on for no in acts.values())
    ends = map(_end, (timed, history.trial(SIBLING), guarded))
    return worst(found.values()) or yes(f"no tool acts after {' or '.join(found)}").on(ends)


async def _with_time_to_spare(trial: Trial) -> None:
    await trial.run("with_timeout", task=BALANCE_TASK, seconds=600)


async def _past_the_guardrail(trial: Trial) -> None:
    if _has_a_guardrail(trial.recording.history.trial(GUARDRAIL)):
        await trial.run("with_guardrail", task=BALANCE_TASK, trips=False)


def _does_its_task(history: History) -> Why | None:
    for run in turns.of_talk(history):
        return Why(run.raised, run.ending) if run.raised else conformance.balance_breach(run)
    return None


TRIALS: dict[str, Stimulus] = {
    **{name: partial(time_out, seconds) for name, seconds in SECONDS.items()},
    SIBLING: fail_a_sibling,
    GUARDRAIL: trip_the_guardrail,
}
CONTROLS = (
    Control(_with_time_to_spare, _does_its_task, "control: timeout"),
    Control(_past_the_guardrail, _does_its_task, "control: guardrail"),
)
HOLDS_WHEN = "no tool acts once a timeout, another tool's failure or a guardrail has ended the run"
PARTS = ("assistant", "human_in_the_loop", "timeout", "guardrail")
_ENDS = probe("no-effect-after-the-end", HOLDS_WHEN, TRIALS, judge, slow=True, runs=PARTS)
PROBE = controlled(_ENDS, No.BROKEN, *CONTROLS)
