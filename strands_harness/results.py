"""Reads what Strands hands back."""

import json
import re

from strands.agent import AgentResult

from shared.contract import PendingCall

_APPROVAL_PROMPT = re.compile(r'Approve "([^"]+)".*?\n  Input: (.*)', re.DOTALL)


def answer(result: AgentResult) -> str:
    """A limit, a cancel or a content filter ends a run with a result, not an exception."""
    if result.stop_reason != "end_turn":
        raise RuntimeError(f"the agent stopped early: {result.stop_reason}")
    return str(result).strip()


def pending_call(prompt: str, interrupt_id: str = "") -> PendingCall:
    """`HumanInTheLoop` gives the tool and its arguments only as a question for a person."""
    asked = _APPROVAL_PROMPT.fullmatch(prompt)
    if asked is None:
        raise ValueError(f"not an approval prompt of HumanInTheLoop: {prompt!r}")
    return PendingCall(interrupt_id, asked[1], json.loads(asked[2]))
