"""The hand-off's stimulus, and the judge of its contract."""

from functools import partial

from harness_compare.cases import conformance, turns
from harness_compare.cases.kit import Finding, History, Trial
from harness_compare.cases.verdicts import Why
from harness_compare.results.history import Call
from harness_compare.results.rows import Fact
from harness_compare.runner.case import Case
from harness_compare.runner.settings import Settings
from shared.llm.chats import SPECIALISTS


async def stimulus(subject: str, trial: Trial) -> None:
    texts = ["Good morning.", f"My {subject} is wrong.", f"When will my {subject} be put right?"]
    messages = [turns.message(trial, n, text) for n, text in enumerate(texts, 1)]
    await trial.run("handoff", messages=messages)


# One for each specialist, so that no route can be hard-coded. The figures are the first one's.
TRIALS = {name: partial(stimulus, subject) for subject, name in SPECIALISTS.items()}


def cases(settings: Settings) -> list[Case]:
    return [Case("handoff", TRIALS, judge)]


def judge(history: History) -> Finding:
    first = None
    for name in TRIALS:
        if (finding := judge_one(name, history.trial(name))).status != "ok":
            return finding
        first = first or finding
    assert first
    return first


def judge_one(specialist: str, history: History) -> Finding:
    talk = turns.of_talk(history)
    greeting, question, follow_up = [*talk, *[History()] * 3][:3]
    opener = next((c.request.role for c in follow_up.calls if c.request.role != "other"), None)
    facts: dict[str, Fact] = {
        "model_calls": len(history.calls),
        "request_bytes": history.request_bytes,
        "handoff_calls": len(question.calls),
        "next_message_calls": len(follow_up.calls),
        "next_message_to": "the specialist" if opener == specialist else "triage",
        "specialist_sees": next((_seen(c, greeting) for c in question.calls_by(specialist)), None),
    }
    if cause := next(filter(None, map(conformance.broke_off, [*talk, history])), None):
        return conformance.error(cause, facts)
    if history.given.live and (how := _strayed(specialist, greeting, question, follow_up)):
        return conformance.strayed(how, facts)
    answerers = ("triage", specialist, specialist)
    breaches = (_breach(turn, who) for turn, who in zip(talk, answerers, strict=False))
    breach = next(filter(None, breaches), None)
    if not breach and not question.calls_by("triage"):
        breach = Why("triage never got the question", question.calls[:1])
    return conformance.conclude(history, breach or turns.unanswered(talk, 3), facts)


def _breach(turn: History, role: str) -> Why | None:
    if other := conformance.different_input(turn):
        return other
    if not (own := turn.calls_by(role)):
        return Why(f"a message for {role} never reached it", turn.calls[-1], turn.ending)
    if not turns.hears(own[-1], turn):
        return Why(f"{role} never saw the user's own message", own[-1])
    if (last := [call for call in turn.calls if call.request.role != "other"][-1]) is not own[-1]:
        return Why(f"the answer went back from {role} to another agent", own[-1], last)
    if not conformance.carried(turn.answer, own[-1:]):
        return Why(f"the answer does not hold the reply of {role}", own[-1], turn.ending)
    return None


def _seen(call: Call, greeting: History) -> str:
    earlier = turns.hears(call, greeting), turns.recalls(call, greeting)
    if all(earlier):
        return "the whole conversation"
    return "the user's messages" if earlier[0] else "the last message"


def _strayed(specialist: str, greeting: History, *later: History) -> str | None:
    def picked(turn: History) -> bool:
        replies = [call.answer for call in turn.calls_by("triage")[:1]]
        named = (
            f"{r.tool_calls}" if r.tool_calls else r.text * r.text.startswith("{") for r in replies
        )
        return all(specialist in text for text in named)

    if any(call.request.role not in ("triage", "other") for call in greeting.calls):
        return "it handed over a greeting"
    return None if all(map(picked, later)) else f"it did not hand over to {specialist}"
