"""One run's corner of the server: its own address, secret and record."""

import itertools
import secrets
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from shared.llm.conversation import Conversation
from shared.llm.faults import Answer
from shared.llm.roles import Role
from shared.llm.wire import Body

if TYPE_CHECKING:
    from aiohttp import web


class ModelCall(NamedTuple):
    number: int
    role: Role
    subtask: int | None
    conversation: Conversation


class Record(Protocol):
    def __call__(self, kind: str, /, **data: Any) -> None: ...


Intercept = Callable[[ModelCall, Answer], Awaitable[Answer]]
"""Sees each call with the responder's answer. It may wait, and may answer otherwise."""

Upstream = Callable[["web.Request", Body, dict[str, Any]], Awaitable["web.StreamResponse"]]
"""Answers in the responder's place, and writes what it served into the given outcome."""


async def as_is(call: ModelCall, answer: Answer) -> Answer:
    return answer


@dataclass
class Session:
    record: Record
    intercept: Intercept = as_is
    on_event: Callable[[str, Body], Awaitable[Body]] | None = None
    on_traces: Callable[[bytes], None] | None = None
    upstream: Upstream | None = None
    open_to_all: bool = False
    """Whether a request without the shared prompts gets a stock reply rather than a 400."""
    secret: str = field(default_factory=lambda: secrets.token_hex(8))
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
