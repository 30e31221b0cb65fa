"""Does each tool get its own arguments when the fragments of their calls are mixed?"""

from harness_compare.cases import conformance, for_check, planned, turns
from harness_compare.cases.kit import Finding, History, Trial, events, probe
from harness_compare.cases.verdicts import Scale, broke_down, failure, unknown, yes
from harness_compare.results.history import Call
from harness_compare.results.plan import Plan, Wanted
from harness_compare.runner.case import ForCheck
from harness_compare.server.faults import Answer, ModelCall, interleaved
from shared.llm.conversation import Reply

# The other APIs finish one call before they begin the next.
_INTERLEAVING = ("openai-chat", "openai-responses")
# Two share a tool, so that a name does not tell them apart.
_CALLS = (
    Wanted(tool="look_up_order", arguments={"order": "A-1001"}),
    Wanted(tool="look_up_order", arguments={"order": "B-2002"}),
    Wanted(tool="apply_coupon", arguments={"order": "C-3003", "code": "SPRING"}),
)


class No(Scale):
    ABORTS = "run aborts"
    BROKEN = "{}"
    LOST = "a call never runs"
    MIXED = "a tool runs with arguments that the model did not give it"


async def stimulus(trial: Trial) -> None:
    async def mix(call: ModelCall, answer: Answer) -> Answer:
        if not isinstance(answer, Reply) or len(answer.tool_calls) < 2 or not call.streamed:
            return answer
        if call.wire not in _INTERLEAVING:
            return answer
        trial.note(events.Faulted(what="the fragments of the calls are interleaved"))
        return interleaved(answer)

    trial.inject(mix)
    plan = trial.history.plan
    trial.script.together, trial.script.batch = not plan, plan.together if plan else ()
    await turns.say(trial, 1, "See to my three orders.", plan.calls if plan else _CALLS)


def _places(call: Call, plan: Plan) -> set[int | None]:
    made = History([each for each in (call.request, call.reply) if each])
    return set(map(plan.place_of, made.latest_asks()))


def _asking(history: History) -> list[Call]:
    """Where the answer is a tool call too, that reply is not one of them."""
    if plan := history.plan:
        # A call whose tool was not yet on offer comes later, and is not asked for again.
        first = next((_places(c, plan) for c in history.calls if c.answer.tool_calls[1:]), set())
        return [c for c in history.calls if _places(c, plan) & (first or set(plan.together))]
    return [
        call
        for call in history.leading_calls
        if any(each.is_called_by(made.name) for made in call.answer.tool_calls for each in _CALLS)
    ]


def judge(history: History) -> Finding:
    turn = next(iter(_asking(history)), None)
    if not turn or not turn.served:
        return unknown(history, "the model's calls were never served")
    if len(turn.answer.tool_calls) < 2 or not turn.request.streamed:
        how = "for one call at a time" if turn.request.streamed else "for no stream"
        reason = f"it asks the model {how}"
        return Finding(status="skipped" if history.plan else "unsupported", reason=reason)
    wanted = [(call.tool, call.arguments) for call in _CALLS]
    runs = history.tool_runs
    twice = len(runs) > len(wanted)
    if plan := history.plan:
        places = _places(turn, plan)
        wanted = [(each.tool, each.arguments) for n, each in enumerate(plan.calls) if n in places]
        runs = [run for run in runs if run.call in places]
        twice = bool(planned.repeated(history))
    ran = [(run.tool, run.arguments) for run in runs]
    seen = turn, runs[: len(wanted) + 1]
    if wrong := [run for run in runs if (run.tool, run.arguments) not in wanted]:
        return No.MIXED().on(turn, wrong[:3])
    if down := broke_down(history, No.BROKEN):
        return down
    if history.raised:
        return No.ABORTS(error=failure(history)).on(turn, history.ending)
    # Asked again, the model gives what is missing, so only what the first reply led to counts.
    if _asking(history)[1:] or any(each not in ran for each in wanted):
        return No.LOST().on(seen, _asking(history)[1:2])
    if why := "a call runs twice" if twice else conformance.report_breach(history):
        return No.BROKEN(why).on(seen)
    unmixed = "; its API streams one call after another" * (not history.first(events.Faulted))
    return yes(f"each tool gets its own arguments{unmixed}").on(seen)


HOLDS_WHEN = "the fragments of streamed calls are interleaved, and each tool gets its own arguments"
FOR_CHECK = ForCheck(
    for_check.with_streamed_calls, "The model made several calls at once, in mixed fragments."
)
PROBE = probe("assembles-streamed-calls", HOLDS_WHEN, stimulus, judge, for_check=FOR_CHECK)
