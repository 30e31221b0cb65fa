"""How a wire writes one reply, whole or as a stream of content blocks."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from pydantic_core import from_json, to_json

from harness_compare.results.events import Thought
from harness_compare.server.chunks import Arguments, CallStart, Piece, Text, pieces_of
from harness_compare.server.wires.stored_responses import StoredResponses
from harness_compare.server.wires.wire import Body
from shared.contract import Usage
from shared.llm.conversation import Conversation, Reply, ToolCall, estimate_tokens, input_tokens


class Asked(NamedTuple):
    body: Body
    model: str
    streamed: bool
    conversation: Conversation
    stored: StoredResponses
    thought: Thought | None = None


class Sent(NamedTuple):
    """A reply as far as the wire can carry it."""

    reply: Reply
    finish_reason: str | None
    usage: Usage


@dataclass
class Block:
    """A run of text, or one tool call and its arguments."""

    index: int
    call: CallStart | None = None
    text: str = ""
    open: bool = True
    cut: bool = False


Event = tuple[str, Body]
"""An event's name, if the wire gives it one, and its data."""


class Writer(ABC):
    STREAM_TYPE = "text/event-stream"
    DELTA_EVENT = ""
    """The name of the event that carries text."""
    choices = 1
    """How many copies of the reply were asked for."""

    def __init__(self, asked: Asked) -> None:
        self.asked = asked
        self.input_tokens = input_tokens(asked.conversation)
        self.blocks: list[Block] = []
        self._of_call: dict[int, Block] = {}

    @abstractmethod
    def finish_reason(self, reply: Reply) -> str: ...

    @abstractmethod
    def plain(self, sent: Sent) -> Body: ...

    @abstractmethod
    def block_grew(self, block: Block, text: str) -> Iterable[Event]: ...

    @abstractmethod
    def ended(self, sent: Sent) -> Iterable[Event]: ...

    def began(self) -> Iterable[Event]:
        return ()

    def block_began(self, block: Block) -> Iterable[Event]:
        return ()

    def block_ended(self, block: Block) -> Iterable[Event]:
        return ()

    def carried(self, reply: Reply) -> Reply:
        """What is left of a reply on a wire that cannot carry broken arguments."""
        return reply

    def frame(self, name: str, data: bytes) -> bytes:
        return (b"event: %b\n" % name.encode() if name else b"") + b"data: %b\n\n" % data

    def sent(self, reply: Reply, *, finished: bool) -> Sent:
        usage = Usage(self.input_tokens, estimate_tokens(reply.content) * self.choices)
        return Sent(self.carried(reply), self.finish_reason(reply) if finished else None, usage)

    def stream(self, reply: Reply, sent: Sent) -> bytes:
        """All of a stream that nothing spoils."""
        return b"".join([self.opening(), *map(self.piece, pieces_of(reply)), self.finish(sent)])

    def opening(self) -> bytes:
        return self._encoded(self.began())

    def piece(self, piece: Piece) -> bytes:
        if isinstance(piece, Arguments):
            block = self._of_call[piece.index]
            return self._grow(block, piece.text) + (self._close(block) if piece.last else b"")
        # A call ends the text before it, so only the last block can be text that is still open.
        text = self.blocks[-1] if self.blocks and not self.blocks[-1].call else None
        if isinstance(piece, Text):
            return (b"" if text else self._open(None)) + self._grow(self.blocks[-1], piece.text)
        return (self._close(text) if text else b"") + self._open(piece)

    def finish(self, sent: Sent) -> bytes:
        closed = [self._close(block, cut=sent.reply.cut) for block in self.blocks if block.open]
        return b"".join(closed) + self._encoded(self.ended(sent))

    def garbage(self) -> bytes:
        return self.frame(self.DELTA_EVENT, b'{"garbled')

    def place(self, block: Block) -> int:
        """Its index on the wire, where a thought comes first."""
        return block.index + bool(self.asked.thought)

    def _open(self, call: CallStart | None) -> bytes:
        self.blocks.append(block := Block(len(self.blocks), call))
        if call:
            self._of_call[call.index] = block
        return self._encoded(self.block_began(block))

    def _grow(self, block: Block, text: str) -> bytes:
        block.text += text
        return self._encoded(self.block_grew(block, text)) if text else b""

    def _close(self, block: Block, *, cut: bool = False) -> bytes:
        block.open, block.cut = False, cut
        return self._encoded(self.block_ended(block))

    def _encoded(self, events: Iterable[Event]) -> bytes:
        # Some clients split lines at U+2028 and its like, so those are escaped.
        frames = [self.frame(name, to_json(data, ensure_ascii=True)) for name, data in events]
        return b"".join(frames)


def whole_object(arguments: str) -> Body | None:
    with suppress(ValueError):
        if isinstance(value := from_json(arguments, allow_inf_nan=False), dict):
            return value
    return None


def broken_calls(reply: Reply) -> list[ToolCall]:
    return [call for call in reply.tool_calls if whole_object(call.arguments) is None]


def without_broken_calls(reply: Reply) -> Reply:
    broken = broken_calls(reply)
    return reply._replace(tool_calls=tuple(c for c in reply.tool_calls if c not in broken))


def with_broken_calls_emptied(reply: Reply) -> Reply:
    broken = broken_calls(reply)
    calls = [ToolCall(c.id, c.name, "{}") if c in broken else c for c in reply.tool_calls]
    return reply._replace(tool_calls=tuple(calls))
