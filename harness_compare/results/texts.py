"""The words that a framework sent to the model, in a form that two runs can be compared by."""

import difflib
import json
import re
from collections import defaultdict
from typing import TYPE_CHECKING

from shared.llm import markers

if TYPE_CHECKING:
    # `diff` reads no history, and the wires are slow to import.
    from harness_compare.results.history import History

_CHANGING_LENGTH = [
    (re.compile(r"<scratch>[\w/.-]*"), "<path>"),
    (re.compile(r"127\.0\.0\.1:\d+"), "<address>"),
    # Some frameworks tell the model when and how long a worker ran, and about the machine.
    (re.compile(r"duration_ms(: |=)[\d.]+"), r"duration_ms\1<n>"),
    (re.compile(r"subagent_tokens: \d+"), "subagent_tokens: <n>"),
    (re.compile(r"datetime\([\d, ]+"), "datetime(<date>"),
    (re.compile(r" - (OS Version|Platform|Shell|Is a git repository): [^\n\\]*"), r" - \1: <host>"),
]
_CHANGING = [
    (markers.PATTERN, r"<\1>"),
    (re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"), "<id>"),
    (re.compile(r"(?<![0-9a-zA-Z])[0-9a-z]?[0-9a-f]{16,}\b"), "<id>"),
    (re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:?\d\d)?)?"), "<date>"),
    (re.compile(r"\b[A-Z][a-z]+ \d\d?, \d{4}\b"), "<date>"),
    *_CHANGING_LENGTH,
]


def normalise(text: str) -> str:
    """Blank random tokens, ids, dates and paths."""
    for pattern, blank in _CHANGING:
        text = pattern.sub(blank, text)
    return text


def line_diff(old: str, new: str) -> str:
    """A unified diff with no header. Empty if their lines are the same."""
    lines = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=1)
    return "\n".join(list(lines)[2:])


def normalised_bytes(history: "History") -> int:
    """Of the first trial alone, so that the number of repeats does not count."""
    total = 0
    for call in history.trial(history.given.trial).calls:
        body = call.request.body or ""
        for pattern, blank in _CHANGING_LENGTH:
            body = pattern.sub(blank, body)
        total += len(body.encode())
    return total


def sent(history: "History") -> dict[str, str]:
    """For each role, the distinct prompts and tool schemas of its first and last request."""
    found: dict[str, set[str]] = defaultdict(set)
    for role in dict.fromkeys(call.request.role for call in history.calls):
        # Workers arrive in any order, so they are taken in that of the plan.
        calls = sorted(history.calls_by(role), key=lambda call: call.request.subtask or 0)
        for call in calls[:1] + calls[1:][-1:]:
            conversation = call.conversation
            for message in conversation.messages:
                if message.role != "assistant":
                    found[f"{role}: {message.role} text"].add(normalise(message.text))
            for schema in filter(
                None, [*map(vars, conversation.tools), conversation.response_schema]
            ):
                pretty = json.dumps(schema, indent=1, ensure_ascii=False)
                found[f"{role}: tool schemas"].add(normalise(pretty))
    return {key: "\n\n".join(sorted(found[key])) for key in sorted(found)}
