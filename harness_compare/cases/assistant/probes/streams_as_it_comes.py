"""Do the first words reach the caller before the model has finished?"""

import asyncio

from harness_compare.cases import conformance, for_check, planned, turns
from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.verdicts import Scale, Why, unknown, unsound, yes
from harness_compare.runner.case import ForCheck
from harness_compare.server.faults import Answer, ModelCall, stalled
from shared.llm import markers, responder
from shared.llm.conversation import Reply

# Longer than any framework gathers pieces before it passes them on.
WATCH_SECONDS = 1.5


class No(Scale):
    HELD_BACK = "the words come only once the reply is whole"
    NOT_ASKED = "the model is not asked to stream"
    BROKEN = "{}"


def _told(history: History) -> str:
    texts = (each.text for each in history.of(events.Progress) if each.what == "text")
    return conformance.words("".join(texts))


async def stimulus(trial: Trial) -> None:
    history, rest = trial.history, asyncio.Event()
    plan, streamed = history.plan, False

    async def hold_the_rest(call: ModelCall, answer: Answer) -> Answer:
        nonlocal streamed
        if not isinstance(answer, Reply) or not markers.find("report", answer.content):
            return answer
        if call.asker.role == "other" or history.first(events.Faulted):
            return answer
        if plan and not planned.is_last_answer(history, call, answer, plan.answers):
            return answer
        # So that the first half has a token of its own, also where the answer is a tool call.
        token, report = trial.marker("reason"), markers.find("report", answer.content)[0]
        words = f"{token} is in hand, and there is no more to be done today. End of {report}."
        # For a user's agent, `say` might call a tool that nobody listed.
        reply = Reply(words) if plan else responder.say(call.conversation, words)
        trial.note(events.Faulted(what="half of the reply is held", whole=token))
        streamed = call.streamed
        return stalled(reply, rest)

    trial.inject(hold_the_rest)
    calls, how = (plan.calls, {"watch_output": True}) if plan else ((), {})
    process = await turns.begin(trial, 1, "Good morning.", calls, **how)
    if await trial.saw(events.Faulted, process) and (plan or streamed):
        await trial.until(lambda: _has_begun(history), process, or_idle=WATCH_SECONDS)
    trial.note(events.Released(held=1, why="the rest of the reply"))
    rest.set()
    await trial.finish(process)


def _has_begun(history: History) -> bool:
    return conformance.words(history.of(events.Faulted)[0].whole) in _told(history)


def _breach(history: History) -> Why | None:
    if turns.behind_the_answer(history):
        return None
    return Why("its answer is not the model's reply", history.ending)


def judge(history: History) -> Finding:
    if not history.first(events.Faulted):
        return unknown(history, "the model never came to its answer")
    if flaw := unsound(history, _breach, No.BROKEN):
        return flaw
    reply = turns.behind_the_answer(history)[-1]
    if not reply.request.streamed:
        return No.NOT_ASKED().on(reply)
    fault, release = history.of(events.Faulted)[0], history.first(events.Released)
    if not _has_begun(history.before(release)):
        return No.HELD_BACK().on(fault, noted("the caller does not have the first words", release))
    if not reply.is_shown_in(_told(history)):
        return No.BROKEN("the end of the reply is missing from the stream").on(
            reply, history.ending
        )
    seen = fault, noted("the caller has the first words", release)
    return yes("the first words arrive while the rest is held").on(seen)


HOLDS_WHEN = "the first words of a reply reach the caller before the model has sent the rest"
FOR_CHECK = ForCheck(
    for_check.with_streamed_answer, "We held half of the last reply, and watched standard output."
)
PROBE = probe("streams-as-it-comes", HOLDS_WHEN, stimulus, judge, for_check=FOR_CHECK)
