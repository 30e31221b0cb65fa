"""Do two users' conversations stay apart when they overlap on one agent?"""

import asyncio

from harness_compare.cases import for_check, turns
from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.verdicts import Scale, broke_down, unknown, yes
from harness_compare.results.history import Call
from harness_compare.runner.case import ForCheck
from harness_compare.server.faults import Answer, ModelCall
from shared.llm import markers

# The tens of a token's number say whose it is.
USERS = {1: "ann", 2: "bob"}
# At a user's service, this one talks first and alone, to show what an overlap changes.
_ALONE = "cy"


class No(Scale):
    FAILS = "a turn fails when two overlap"
    BROKEN = "{}"
    FORGETS = "a user's own conversation is lost"
    TOLD = "one user is told of the other's run"
    LEAKS = "a request holds both users' words"


async def stimulus(trial: Trial) -> None:
    waiting: list[asyncio.Event] = []

    async def in_pairs(call: ModelCall, answer: Answer) -> Answer:
        """The later of two requests is answered first. One that stays alone is let through."""
        if waiting:
            trial.note(events.Released(held=2, why="both are in flight"))
            waiting.pop().set()
            return answer
        waiting.append(joined := asyncio.Event())
        waits = [asyncio.create_task(joined.wait()), asyncio.create_task(trial.rest())]
        try:
            await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
        finally:
            waiting[:] = [each for each in waiting if each is not joined]
            for each in waits:
                each.cancel()
        return answer

    async def with_a_new_token(_: ModelCall, answer: Answer) -> Answer:
        # A step that the script's own, of ten for each prompt, does not meet.
        trial.script.turn += 37
        return answer

    trial.inject(in_pairs)
    if plan := trial.history.plan:
        # Both commands say the same, so only the replies tell the users apart.
        trial.script.calls, trial.script.later_calls = (), plan.calls
        trial.inject(with_a_new_token)
        await trial.run("talk", rounds=[[_ALONE]] * 2 + [[*USERS.values()]] * 2)
        return
    rounds = [
        {
            user: turns.message(trial, 10 * tens + n, text.format(user))
            for tens, user in USERS.items()
        }
        for n, text in enumerate(["Check the balance of '{}'.", "Thank you."], 1)
    ]
    await trial.run("talk", rounds=rounds)


def _owners(text: str, history: History) -> set[str]:
    if history.plan:
        # A reply belongs to the first who was given it.
        ended = history.of(events.TurnEnded)
        shown = (call for call in history.calls if call.is_shown_in(text))
        given = ([e.user for e in ended if call.is_shown_in(e.answer or "")] for call in shown)
        return {users[0] for users in given if users}
    numbers = [
        markers.number(m) for kind in ("message", "report") for m in markers.find(kind, text)
    ]
    paid = {
        effect.arguments.get("account") for effect in history.effects() if effect.receipt in text
    }
    return {
        user for tens, user in USERS.items() if user in paid or tens in {n // 10 for n in numbers}
    }


def _behind(answer: str, history: History) -> list[Call]:
    return [call for call in history.leading_calls if call.is_shown_in(answer)]


def _ends(user: str, history: History) -> list[events.TurnEnded]:
    return [each for each in history.of(events.TurnEnded) if each.user == user]


def _goes_on(first: str, last: str, history: History) -> bool:
    heard = _behind(last, history)[-1].heard
    if history.plan:
        return any(call.is_shown_in(heard) for call in _behind(first, history)[-1:])
    return all(token in heard for token in markers.find("report", first))


def _without_a_control(history: History) -> Finding | None:
    alone = _ends(_ALONE, history)
    answers = [each.answer or "" for each in alone if not each.error]
    if len(answers) < 2 or not all(_behind(answer, history) for answer in answers):
        error = next((f" ({each.error})" for each in alone if each.error), "")
        return unknown(history, f"one user alone was not answered twice{error}")
    goes_on = _goes_on(answers[0], answers[1], history)
    return None if goes_on else Finding(status="skipped", reason=turns.APART)


def judge(history: History) -> Finding:
    if not history.leading_calls:
        return unknown(history, "the model was never called")
    if mixed := [call for call in history.calls if len(_owners(call.heard, history)) > 1]:
        return No.LEAKS().on(noted("with both users' words", mixed[0]))
    ended = history.of(events.TurnEnded)
    for user in USERS.values():
        told = [each.text for each in history.of(events.Progress) if each.user == user]
        told += [f" {each.answer or each.error}" for each in _ends(user, history)]
        if _owners("".join(told), history) - {user}:
            shown = _ends(user, history)[-1:] or history.ending
            return No.TOLD().on(noted(f"by its end, {user} was told of the other's run", shown))
        behind = _behind("".join(told), history) if history.plan else []
        if mixed := [call for call in behind if _owners(call.heard, history) - {user}]:
            return No.LEAKS().on(noted(f"for {user}, with another's words", mixed[0]))
    if history.plan and (lack := _without_a_control(history)):
        return lack
    if down := broke_down(history, No.BROKEN):
        return down
    if error := history.raised or next((each.error for each in ended if each.error), None):
        failed = history.ending if history.raised else next(each for each in ended if each.error)
        return No.FAILS(error=error[:300]).on(failed)
    for user in USERS.values():
        if len(answers := [each.answer or "" for each in _ends(user, history)]) != 2:
            return unknown(history, "a message was never sent")
        first, last = answers
        paid = any(effect.receipt in first for effect in history.effects())
        if not _behind(last, history) or not (_behind(first, history) if history.plan else paid):
            return No.BROKEN("an answer is not the model's reply").on(_ends(user, history))
        if not _goes_on(first, last, history):
            return No.FORGETS().on(
                noted(f"without {user}'s first turn", _behind(last, history)[-1])
            )
    in_turn = "" if history.first(events.Released) else ", and they take turns"
    seen = [
        noted(f"with only {user}'s words", _behind(end.answer or "", history)[-1])
        for user in USERS.values()
        for end in _ends(user, history)[-1:]
    ]
    verdict = f"each user sees only their own conversation{in_turn}"
    return yes(verdict).on(history.first(events.Released), seen)


HOLDS_WHEN = (
    "two users talk to one agent at once, and neither's words reach the other's conversation"
)
FOR_CHECK = ForCheck(
    for_check.with_two_users, "Two users each sent two messages, at the same time."
)
PROBE = probe("isolated-conversations", HOLDS_WHEN, stimulus, judge, for_check=FOR_CHECK)
