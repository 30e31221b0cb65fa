"""What the fake reads from a task, and the sentences that it answers with."""

import json
import re
from typing import Any

from shared import tools
from shared.llm import markers
from shared.llm.conversation import BadRequest, Conversation
from shared.llm.roles import QUOTED

MAX_SUBTASKS = 256
_SUBTASK_COUNT = re.compile(r"Research this topic in exactly ([0-9]{1,9}) subtasks")
_INSTRUCTION = re.compile(
    rf"Send a payment of (-?[0-9]{{1,18}}) to ({QUOTED})|Check the balance of ({QUOTED})"
)


def subtasks(conversation: Conversation, secret: str) -> dict[str, str]:
    """The subtasks that the task asks for, by marker."""
    asked = _SUBTASK_COUNT.search(conversation.text)
    if not asked or not 1 <= int(asked[1]) <= MAX_SUBTASKS:
        raise BadRequest(f"the request holds no task that asks for 1 to {MAX_SUBTASKS} subtasks")
    planted = (markers.make("subtask", n + 1, secret) for n in range(int(asked[1])))
    return {marker: f"Look into aspect {marker}." for marker in planted}


def finding(subtask: int, secret: str) -> str:
    return f"The evidence points to {markers.make('finding', subtask, secret)}."


def synthesis(conversation: Conversation, secret: str) -> str:
    count = len(markers.genuine("finding", conversation.text, secret))
    return f"Taken together, {count} findings lead to {markers.make('synthesis', 1, secret)}."


def instructions(conversation: Conversation) -> dict[str, tuple[str, dict[str, Any]]]:
    """The tool and arguments that each sentence of a payment task asks for."""
    asked: dict[str, tuple[str, dict[str, Any]]] = {}
    for match in _INSTRUCTION.finditer(conversation.said_by("system", "user")):
        try:
            name = json.loads(match[2] or match[3])
        except ValueError as error:
            raise BadRequest(f"a name in a payment instruction is misquoted: {error}") from error
        if match[1]:
            asked[match[0]] = (tools.GATED_TOOL, {"recipient": name, "amount": int(match[1])})
        else:
            asked[match[0]] = (tools.FREE_TOOL, {"account": name})
    if not asked:
        raise BadRequest("the request holds no payment instruction")
    return asked


def restated(conversation: Conversation) -> str:
    """The payment task, as a supervisor hands it on."""
    return " ".join(f"{sentence}." for sentence in instructions(conversation))


def report(heard: str, secret: str, turn: int = 1) -> str:
    receipts = ", ".join(markers.genuine("receipt", heard, secret)) or "none"
    marker = markers.make("report", turn, secret)
    return f"The work is over. Receipts: {receipts}. End of {marker}."
