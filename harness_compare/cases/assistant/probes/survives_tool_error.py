"""Is anyone told when a tool raises, and can the conversation go on?"""

from functools import partial

from harness_compare.cases import for_check, turns
from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.verdicts import Scale, broke_down, failure, tells, unknown, unpaired, yes
from harness_compare.results.plan import Wanted
from harness_compare.runner.case import ForCheck

_LOOK_UP = Wanted(tool="look_up_order", arguments={"order": "A-1001"})


class No(Scale):
    FORGETS = "the conversation so far is lost"
    FAILS = "the next message gets no answer"
    REFUSED = "the next message gets a 400, for a call with no result"
    BROKEN = "{}"
    HIDDEN = "the error is hidden"


async def stimulus(raises: bool, trial: Trial) -> None:
    plan = trial.history.plan
    trial.script.later_calls = calls = plan.calls if plan else [_LOOK_UP]
    if not await turns.say(trial, 1, "Good morning."):
        return
    if raises:
        trial.failing[calls[-1].tool] = trial.marker("fault")
    await turns.say(trial, 2, "Where is my order?", calls)
    if raises and trial.history.first(events.Faulted):
        await turns.say(trial, 3, "Any news?")


def _who_is_told(turn: History, clean: History) -> str | None:
    fault = turn.of(events.Faulted)[0]

    def heard(history: History) -> str:
        return "".join(call.heard for call in history.leading_calls[-1:])

    if tells(fault.whole, heard(turn.after(fault)), heard(clean)):
        return "the model is told" + ", but not the cause" * (fault.whole not in heard(turn))
    if turn.raised or tells(fault.whole, turn.answer, clean.answer):
        return "the caller is told"
    return None


def judge(whole: History) -> Finding:
    history, control = map(whole.trial, TRIALS)
    if not history.first(events.Faulted):
        return unknown(history, "the tool never ran")
    first, failed, *later = turns.of_processes(history)
    if down := broke_down(failed, No.BROKEN):
        return down
    *opening, clean = turns.of_processes(control)
    if not later or not clean.tool_runs or not turns.behind_the_answer(clean):
        return unknown(clean, "the same turn did not succeed without the error")
    if history.plan and not any(turns.recalls(call, opening[0]) for call in clean.leading_calls):
        return Finding(status="skipped", reason=turns.APART)
    fault = failed.of(events.Faulted)[0]
    asked = failed.after(fault).leading_calls[-1:]
    if not (told := _who_is_told(failed, clean)):
        return No.HIDDEN().on(fault, noted("without the error", asked), failed.ending)
    news = noted("with news of the error", asked) if "model" in told else failed.ending
    return _next_message(told, first, failed, later[0]).on(fault, news, later[0].ending)


def _next_message(told: str, first: History, failed: History, last: History) -> Finding:
    if not (behind := turns.behind_the_answer(last)):
        if refused := unpaired(last):
            return No.REFUSED(told=told, error=failure(last)).on(refused)
        return broke_down(last, No.BROKEN, told=told) or No.FAILS(told=told, error=failure(last))
    if not any(turns.hears(call, last) for call in behind):
        deaf = noted("without the new message", behind[-1])
        return No.BROKEN("answers, but not to the next message", told=told).on(deaf)
    if not any(turns.recalls(call, first) or turns.holds_a_call(call, failed) for call in behind):
        return No.FORGETS(told=told).on(noted("without the earlier turns", behind[-1]))
    return yes(f"{told}; the next message is answered", told=told)


TRIALS = {"": partial(stimulus, True), "control": partial(stimulus, False)}
HOLDS_WHEN = "a tool raises, the model or the caller is told, and the next message is answered"
FOR_CHECK = ForCheck(for_check.in_conversation, "We made {tool} fail, and then sent a new message.")
PROBE = probe("survives-tool-error", HOLDS_WHEN, TRIALS, judge, for_check=FOR_CHECK)
