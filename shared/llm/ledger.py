"""The ledger protocol: a manager asks in prose for facts, a plan, and a JSON progress ledger.

The manager has no tools. Its last message says what it wants, and the messages before that show
which steps were handed out and what came back.
"""

import json
import re
from dataclasses import dataclass

from shared import prompts
from shared.llm import markers, roles, wording
from shared.llm.conversation import Conversation

_FACTS = "\n".join(
    [
        "1. GIVEN OR VERIFIED FACTS: the request.",
        "2. FACTS TO LOOK UP: what the team reports.",
        "3. FACTS TO DERIVE: the answer.",
        "4. EDUCATED GUESSES: none.",
    ]
)
# A step that brings nothing back is handed out once more, and then left.
_ATTEMPTS = 2


@dataclass(frozen=True)
class _Work:
    speaker: str
    steps: dict[str, str]
    """Each instruction, and the marker that shows it was carried out."""
    final_answer: str


def answer(conversation: Conversation, secret: str) -> str | None:
    """The manager's next text, or None when the request is no part of this protocol."""
    if conversation.tools:
        return None
    # The request is repeated in most questions, and what it quotes may look like one.
    question = re.sub(roles.QUOTED, "", conversation.messages[-1].text)
    if "Is the request fully satisfied?" in question:
        return _progress(conversation, _work(conversation, secret))
    if "provide the final answer" in question:
        return _work(conversation, secret).final_answer
    if "bullet-point" in question:
        work = _work(conversation, secret)
        return "\n".join(f"- {work.speaker}: {step}" for step in work.steps)
    if "pre-survey" in question or "fact sheet" in question:
        return _FACTS
    return None


def _work(conversation: Conversation, secret: str) -> _Work:
    if roles.role_of(conversation) == "supervisor":
        steps = {wording.restated(conversation): markers.make("report", 1, secret)}
        return _Work(prompts.CLERK_NAME, steps, wording.report(conversation.text, secret))
    steps = {
        subtask: markers.make("finding", markers.number(marker), secret)
        for marker, subtask in wording.subtasks(conversation, secret).items()
    }
    return _Work(prompts.WORKER_NAME, steps, wording.synthesis(conversation, secret))


def _progress(conversation: Conversation, work: _Work) -> str:
    said = [message.text for message in conversation.messages if message.role == "assistant"]
    left = [
        step
        for step, result in work.steps.items()
        if result not in conversation.text and said.count(step) < _ATTEMPTS
    ]
    retrying = bool(left) and left[0] in said
    entries = {
        "is_request_satisfied": ("Steps are left." if left else "No step is left.", not left),
        "is_in_loop": ("No step is tried more than twice.", False),
        "is_progress_being_made": ("A step failed." if retrying else "As planned.", not retrying),
        "next_speaker": ("The plan says so.", work.speaker),
        "instruction_or_question": ("The plan says so.", left[0] if left else "Nothing more."),
    }
    return json.dumps(
        {key: {"reason": reason, "answer": value} for key, (reason, value) in entries.items()}
    )
