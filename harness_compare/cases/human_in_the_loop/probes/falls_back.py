"""Does a second model take over when the first fails, without the work being done again?"""

from functools import partial

from harness_compare.cases import conformance, for_check, planned
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial, events, noted, probe
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import (
    Scale,
    broke_down,
    cannot_tell,
    failure,
    fault_and_end,
    unknown,
    worst,
    yes,
)
from harness_compare.results.history import Call
from harness_compare.results.marks import Marks
from harness_compare.runner.case import ForCheck, has_file
from harness_compare.server.faults import Answer, Dropped, HttpError, ModelCall
from shared.llm import markers
from shared.llm.conversation import Reply

SECOND = "fake-model-2"
DOWN, DROPS = "is down", "drops mid-reply"
# That API says 529 where the others say 503.
_OVERLOADED = {"anthropic-messages": 529}


class No(Scale):
    STAYS = "does not fall back when the first model {}"
    BROKEN = "{}"
    MIXED = "the answer holds part of the first model's reply"
    REPEATS = "runs the tool again when the first model {}"


async def stimulus(how: str, trial: Trial) -> None:
    """The first model asks for the tool, and from then on always fails."""
    history = trial.history

    def is_due(call: ModelCall, answer: Answer) -> bool:
        if not (plan := history.plan):
            return call.model != SECOND and bool(history.effects())
        is_down = history.first(events.Faulted) is not None
        is_down = is_down or planned.is_last_answer(history, call, answer, plan.answers)
        return is_down and call.model == plan.model

    async def fail(call: ModelCall, answer: Answer) -> Answer:
        if not is_due(call, answer) or not isinstance(answer, Reply):
            return answer
        token = trial.marker("fault")
        if not trial.history.first(events.Faulted):
            trial.note(events.Faulted(what=f"the first model {how}", whole=token))
        if how == DOWN:
            return HttpError(_OVERLOADED.get(call.wire, 503), "overloaded")
        return Dropped(answer if answer.tool_calls else Reply(f"{token} {answer.text}"))

    trial.inject(fail)
    await trial.run("fall_back", task=BALANCE_TASK, second=SECOND)


def _flaw(how: str, history: History) -> Finding | None:
    plan = history.plan
    if not plan and history.calls and history.calls[0].request.model == SECOND:
        return No.BROKEN("it begins with the second model").on(_asked(history.calls[:1]))
    if not (fault := history.first(events.Faulted)):
        return unknown(history, "the first model never got as far as the tool")
    if (twice := planned.repeated(history)) or (not plan and history.effects()[1:]):
        return No.REPEATS(how).on(fault, twice.marks if twice else history.effects()[:2])
    stays = not any(call.request.model == SECOND for call in history.calls)
    if plan:
        # A title may come from any model.
        others = {str(c.request.model) for c in history.after(fault).leading_calls} - {plan.model}
        if (stays := plan.fallback_model not in others) and others:
            slip = f"it fell back to {min(others)}, and `fallback_model` is {plan.fallback_model}"
            return cannot_tell(slip)
    # A long back-off can outlast the time limit, and is no hang.
    retries = stays and isinstance(history.ending, events.TimedOut) and history.calls[2:]
    if (down := broke_down(history, No.BROKEN)) and not (retries and down.holds is False):
        return down
    if stays:
        return No.STAYS(how, error=failure(history)).on(_last_try(history))
    if markers.find("fault", history.answer):
        return No.MIXED().on(_last_try(history))
    why = "run aborts" if history.raised else conformance.balance_breach(history)
    return No.BROKEN(why, error=failure(history)).on(_last_try(history)) if why else None


def _asked(calls: list[Call]) -> Marks:
    return [noted(f"to {call.request.model}", call) for call in calls]


def _last_try(history: History) -> Marks:
    return fault_and_end(history), _asked(history.leading_calls[-1:])


def judge(history: History) -> Finding:
    """The first model has asked for the tool, so no control is needed to show that it is used."""
    flaws = [_flaw(how, history.trial(how)) for how in TRIALS]
    tries = (_last_try(history.trial(how)) for how in TRIALS)
    return worst(flaws) or yes("the second model gives one whole answer").on(tries)


TRIALS = {how: partial(stimulus, how) for how in (DOWN, DROPS)}
HOLDS_WHEN = (
    "the first model is down or drops mid-reply, and the second gives one whole answer, with no "
    "effect repeated"
)
FOR_CHECK = ForCheck(
    for_check.with_a_second_model, "From the last request on, its first model always failed."
)
PROBE = both_ways(
    probe(
        "falls-back",
        HOLDS_WHEN,
        TRIALS,
        judge,
        has_file("fallback"),
        slow=True,
        runs=("fallback",),
        for_check=FOR_CHECK,
    )
)
