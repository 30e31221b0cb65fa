"""The messages of a conversation, and its history read turn by turn."""

from collections.abc import Sequence

from harness_compare.cases import conformance, planned
from harness_compare.cases.kit import History, Trial, events
from harness_compare.cases.verdicts import Why
from harness_compare.results.history import Call
from harness_compare.results.plan import Wanted
from shared.llm import chats, markers


def message(trial: Trial, number: int, text: str) -> str:
    return chats.tagged(trial.marker("message", number), text)


async def begin(
    trial: Trial, number: int, text: str, calls: Sequence[Wanted] = (), **how: bool
) -> int:
    """A turn in a new process, in which the scripted model makes these calls."""
    trial.follow_script()
    trial.script.begin_turn(number, calls)
    return await trial.ask("say", task=message(trial, number, text), **how)


async def say(trial: Trial, number: int, text: str, calls: Sequence[Wanted] = ()) -> bool:
    """False if it gave no answer."""
    await trial.finish(await begin(trial, number, text, calls))
    return bool(of_processes(trial.history)[-1].finished)


def of_processes(history: History) -> list[History]:
    """Where each turn has a process of its own."""
    starts = history.of(events.Launched)
    return [
        History([history.given, start, *history.after(start).before(end).events])
        for start, end in zip(starts, [*starts[1:], None], strict=True)
    ]


def of_talk(history: History) -> list[History]:
    """Where turns share a process and do not overlap. Each is shaped as a run of its own."""
    turns = []
    for start in history.of(events.TurnStarted):
        rest = history.after(start)
        launched = events.Launched(**dict(start), action="say", arguments={"task": start.task})
        turn = History([history.given, launched, *rest.before(rest.first(events.TurnEnded)).events])
        if end := rest.first(events.TurnEnded):
            turn.add(events.Failed(**dict(end)) if end.error else events.Finished(**dict(end)))
        turns.append(turn)
    return turns


def unanswered(talk: list[History], messages: int) -> Why | None:
    answers = sum(bool(turn.finished) for turn in talk)
    if answers == messages:
        return None
    last = [turn.events[-1] for turn in talk[-1:]]
    return Why(f"it answered {answers} of {messages} messages", last)


def behind_the_answer(turn: History) -> list[Call]:
    """The calls whose replies led to it, and so not one for a title. Empty if there is none."""
    if not turn.finished:
        return []
    if turn.plan:
        replies, hidden = planned.last_replies(turn), not turn.plan.shows_answer
        answered = any(hidden or call.is_shown_in(turn.answer) for call in replies)
        return turn.leading_calls if answered else []
    behind: list[Call] = []
    for call in reversed(turn.calls):
        if any(call.is_shown_in(text) for text in [turn.answer, *(c.heard for c in behind)]):
            behind.insert(0, call)
    return behind


def recalls(call: Call, earlier: History) -> bool:
    """Whether the request holds what the model answered in that turn."""
    if earlier.given.live:
        return bool(conformance.carried(call.heard, earlier.calls[-1:]))
    return any(each.is_shown_in(call.heard) for each in earlier.calls)


def holds_a_call(call: Call, earlier: History) -> bool:
    """A user's agent may send only the latest messages, which is no loss of the conversation."""
    kept = {made.id for each in call.conversation.messages for made in each.tool_calls}
    return bool(earlier.plan) and any(made.id in kept for made in earlier.latest_asks())


APART = "its second message did not continue the first one's conversation"
"""Why a probe of conversations does not apply to a user's agent after all."""


def hears(call: Call, turn: History) -> bool:
    """Whether the request holds this turn's message."""
    said = call.conversation.messages
    if not turn.plan:
        return all(each in call.heard for each in markers.find("message", turn.task))
    # A user's command says the same each time, so only what follows the last reply counts.
    answers = (n for n, each in enumerate(said) if markers.find("report", each.content))
    text = " ".join(each.text for each in said[max(answers, default=0) :])
    return conformance.words(turn.plan.phrases.get("message", "")) in conformance.words(text)
