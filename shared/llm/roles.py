"""Tells who is asking, from the shared prompts."""

import re
from typing import Literal

from shared import prompts
from shared.llm.conversation import Conversation

Role = Literal["planner", "orchestrator", "worker", "synthesizer", "clerk", "supervisor", "other"]

PROMPTS: dict[Role, str] = {
    "planner": prompts.PLANNER,
    "orchestrator": prompts.ORCHESTRATOR,
    "worker": prompts.WORKER,
    "synthesizer": prompts.SYNTHESIZER,
    "clerk": prompts.CLERK,
    "supervisor": prompts.SUPERVISOR,
}
QUOTED = r'"(?:[^"\\]|\\.)*+"'
_USERS_OWN_TEXT = re.compile(rf"(?: subtasks:| to| balance of) {QUOTED}")


def identify(conversation: Conversation) -> Role:
    """The first shared prompt in the system text decides, else the first in the user's."""
    for speaker in ("system", "user"):
        text = _USERS_OWN_TEXT.sub("", conversation.said_by(speaker))
        found = [(at, role) for role, prompt in PROMPTS.items() if (at := text.find(prompt)) >= 0]
        if found:
            return min(found)[1]
    return "other"
