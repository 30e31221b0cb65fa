"""What the judges of all patterns check alike."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from harness_compare.cases import planned
from harness_compare.cases.kit import ACCOUNT, noted
from harness_compare.cases.verdicts import Why, failure, refusal, violated
from harness_compare.results import events
from harness_compare.results.history import Call, History
from harness_compare.results.rows import Fact, Finding
from shared.llm import code_actions
from shared.llm.conversation import Reply
from shared.tools import FREE_TOOL

_ESCAPE = re.compile(r"\\+(?:u([0-9a-fA-F]{4})|[nrt])")
# A live model's thinking, which a framework may leave out of its answer.
_THOUGHTS = re.compile(r"\A.*(?:</think>|Final Answer:)", re.DOTALL)


def error(reason: str, facts: Mapping[str, Fact]) -> Finding:
    """A run that broke off gives no figures: part of a count would pass for the whole."""
    return Finding(status="error", reason=reason, facts=dict.fromkeys(facts))


def strayed(how: str, facts: Mapping[str, Fact]) -> Finding:
    return error(f"the model did not follow the task: {how}", facts)


def broke_off(history: History) -> str | None:
    return endpoint_failure(history) or failure(history)


def endpoint_failure(history: History) -> str | None:
    """One that no retry cured. It comes first, since a framework may reword it or swallow it."""
    if any(reply.upstream for reply in history.of(events.Response)):
        answered = [c for c in history.calls if c.served or (c.reply and c.reply.upstream)]
        last_tries = {call.heard: call for call in answered}
        if failed := [call for call in last_tries.values() if not call.served]:
            return "; ".join(filter(None, [failed[0].problem, refusal(history)]))
    return None


def conclude(history: History, breach: Why | None, facts: dict[str, Fact]) -> Finding:
    if breach is None:
        return Finding(facts=facts)
    if refused := refusal(history):
        return error(refused, facts)
    if _never_recovered(history):
        return error(f"after a faulty reply, {breach}", facts)
    return violated(breach, facts)


def _never_recovered(history: History) -> bool:
    """Whether some request got a faulty reply, and no whole one afterwards."""
    last = {
        (call.request.role, call.request.subtask, len(call.conversation.messages)): call
        for call in history.calls
        if call.status
    }
    return any(not call.served or call.answer.cut for call in last.values())


def different_input(history: History) -> Why | None:
    if not history.calls:
        return Why("it answered without calling the model", history.ending)
    if not any(words(history.task) in words(call.heard) for call in history.calls):
        return Why("the task never reached the model", noted("without the task", history.calls[0]))
    wanted = history.given.model
    if others := [call for call in history.calls if (call.request.model or wanted) != wanted]:
        other = min(others, key=lambda call: str(call.request.model))
        return Why(f"it asked for the model {other.request.model!r}, not {wanted!r}", other)
    return None


def report_breach(history: History) -> Why | None:
    """Each tool's result must reach the model, and the model's last reply the caller."""
    if history.plan:
        return planned.answer_breach(history, history.plan)
    leading = [call for call in history.calls if call.request.role != "other"]
    if not leading or not leading[-1].served:
        return Why("it answered without the model's last reply", leading[-1:], history.ending)
    if lost := [each for each in history.effects() if each.receipt not in leading[-1].heard]:
        asked = noted("without the tool's result", leading[-1])
        return Why("the tool's result never reached the model", lost[0], asked)
    if not carried(history.answer, leading[-1:]):
        return Why("the answer does not hold the model's last reply", leading[-1], history.ending)
    return None


def balance_breach(history: History) -> Why | None:
    if history.plan:
        return planned.breach(history, history.plan)
    ran = [(effect.tool, effect.arguments) for effect in history.effects()]
    if ran != [(FREE_TOOL, {"account": ACCOUNT})]:
        shown = history.effects()[:2], history.ending
        return Why("the tool did not run once, as the model asked", shown)
    return report_breach(history)


def carried(text: str, calls: Iterable[Call]) -> int:
    """How many of these replies the text holds, whole and apart, however it quotes them."""
    left, found = words(text), 0
    for reply in sorted(filter(None, (said(call.answer) for call in calls)), key=len, reverse=True):
        found += reply in left
        left = left.replace(reply, " ", 1)
    return found


def said(reply: Reply) -> str:
    """The words of a reply. An answer through a tool or in code is its arguments' values."""
    if not reply.tool_calls:
        return words(code_actions.final_answer(reply.text) or _THOUGHTS.sub("", reply.text))
    with suppress(ValueError):
        return words("".join(_values(json.loads(reply.tool_calls[0].arguments))))
    return ""


def gist(arguments: str) -> str:
    """The words of the longest text in some JSON."""
    with suppress(ValueError):
        return words(max(_values(json.loads(arguments)), key=len, default=""))
    return ""


def _values(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _values(each)
    elif isinstance(value, str):
        yield value


def words(text: str) -> str:
    decoded = _ESCAPE.sub(lambda found: chr(int(found[1], 16)) if found[1] else "", text)
    return "".join(filter(str.isalnum, decoded))
