"""A model call, the answers that it can get, and the faults that spoil one on purpose."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from harness_compare.results.events import Response
from harness_compare.server.chunks import Arguments, Chunk, Finish, Garbage, in_halves, pieces_of
from harness_compare.server.wires.wire import Body
from harness_compare.server.wires.wire import HttpError as HttpError
from shared.llm.conversation import Conversation, Reply
from shared.llm.roles import Asker

if TYPE_CHECKING:
    from aiohttp import web


class ModelCall(NamedTuple):
    number: int
    asker: Asker
    conversation: Conversation
    secret: str
    """What the session's markers are made from."""
    wire: str
    streamed: bool
    model: str = ""


@dataclass(frozen=True)
class Dropped:
    """The connection breaks after half of this reply."""

    reply: Reply


@dataclass(frozen=True)
class Unfinished:
    """Half of this reply, and then a clean end with no finish reason."""

    reply: Reply


@dataclass(frozen=True)
class Chunked:
    """Each chunk goes out as it comes, up to the first `Finish` or `Drop`.

    With neither, the reply is unfinished. A client that does not stream gets them all at the end.
    """

    chunks: AsyncIterator[Chunk]


Keep = Callable[[Body], None]
"""Stores a response that a later request may refer to."""


@dataclass(frozen=True)
class Relayed:
    """Another server answers. `send` passes that on, and notes it in the given event."""

    send: Callable[["web.BaseRequest", Body, Response, Keep], Awaitable["web.StreamResponse"]]


Answer = Reply | HttpError | Dropped | Unfinished | Chunked | Relayed
Fault = Callable[[ModelCall, Answer], Awaitable[Answer]]
"""Sees each call with its answer so far. It may wait, and may answer otherwise."""


def cut_short(reply: Reply) -> Reply:
    """The first half of a reply, as when the output limit is reached."""
    calls = [replace(c, arguments=c.arguments[: len(c.arguments) // 2]) for c in reply.tool_calls]
    return Reply(reply.text[: len(reply.text) // 2], tuple(calls[:1]), cut=True)


def chunked(chunks: Iterable[Chunk]) -> Chunked:
    async def one_by_one() -> AsyncIterator[Chunk]:
        for chunk in chunks:
            yield chunk

    return Chunked(one_by_one())


def stalled(reply: Reply, until: asyncio.Event | None = None) -> Chunked:
    """Half of a reply. The rest follows when the event is set, and with no event, never."""

    async def with_a_pause() -> AsyncIterator[Chunk]:
        first, rest = in_halves(reply)
        for chunk in first:
            yield chunk
        await (until or asyncio.Event()).wait()
        for chunk in rest:
            yield chunk

    return Chunked(with_a_pause())


def garbled(reply: Reply) -> Chunked:
    """The piece that follows the first half is not JSON, and so is lost."""
    first, rest = in_halves(reply)
    return chunked([*first, Garbage(), *(rest[1:] or rest)])


def interleaved(reply: Reply) -> Chunked:
    """Every tool call is begun before any is complete."""
    pieces = sorted(pieces_of(reply), key=lambda piece: isinstance(piece, Arguments) and piece.last)
    return chunked([*pieces, Finish(reply.cut)])
