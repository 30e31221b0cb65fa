"""Reads turns that are lists of content blocks."""

from collections.abc import Iterable, Iterator
from typing import Literal

from shared.llm.conversation import Message, ToolCall

Speaker = Literal["system", "user", "assistant"]
Content = str | ToolCall | Message | None
"""Text, a call, a tool's result, or something that the model does not read."""


def as_messages(turns: Iterable[tuple[Speaker, Iterable[Content]]]) -> Iterator[Message]:
    """Keeps the order, so a result that comes after text counts as missing, as at the provider."""
    speaker: Speaker = "user"
    said: list[Content] = []
    for role, blocks in turns:
        # Providers read neighbouring messages of one role as one turn.
        if said and role != speaker:
            yield _message(speaker, said)
            said = []
        speaker = role
        for block in blocks:
            if not isinstance(block, Message):
                said.append(block)
                continue
            if said:
                yield _message(speaker, said)
                said = []
            yield block
    if said:
        yield _message(speaker, said)


def _message(speaker: Speaker, said: list[Content]) -> Message:
    text = "\n".join([block for block in said if isinstance(block, str)])
    return Message(speaker, text, tuple([block for block in said if isinstance(block, ToolCall)]))
