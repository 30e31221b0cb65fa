"""One run's corner of the server: its own address, secret, model, faults and record."""

import itertools
import secrets
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from harness_compare.results.events import Event, Reported
from harness_compare.server.faults import Answer, Fault, ModelCall, Relayed
from harness_compare.server.valid_values import fill_validly
from harness_compare.server.wires.stored_responses import StoredResponses
from harness_compare.server.wires.wire import Body, refusal
from shared.llm.conversation import BadRequest, Conversation, check_tool_calls
from shared.llm.responder import respond_to, say
from shared.llm.roles import Asker, identify

if TYPE_CHECKING:
    from harness_compare.server.warehouse import Warehouse

Model = Callable[[ModelCall], Answer]
"""Raises `BadRequest` to turn a request down."""
OnReport = Callable[[Reported], Awaitable[Body]]
"""Takes what an agent reports, and gives the answer for it."""
STOCK_TEXT = "This is a reply from the fake model."


def built_in(call: ModelCall) -> Answer:
    check_tool_calls(call.conversation)
    return respond_to(call.asker, call.conversation, call.secret)


def open_to_all(call: ModelCall) -> Answer:
    """The built-in model, with a stock reply for a request without the shared prompts."""
    if call.asker.role != "other":
        return built_in(call)
    check_tool_calls(call.conversation)
    return say(call.conversation, STOCK_TEXT, fill_validly)


Serve = Callable[["Session"], AbstractContextManager[str]]
"""Serves a session, and gives its root URL."""


@dataclass
class Session:
    record: Callable[[Event], object]
    model: Model = built_in
    faults: list[Fault] = field(default_factory=list)
    """Each gets the answer of the one before."""
    on_report: OnReport | None = None
    on_traces: Callable[[bytes], None] | None = None
    identify: Callable[[Conversation, str], Asker] = identify
    secret: str = field(default_factory=lambda: secrets.token_hex(8))
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    stored: StoredResponses = field(default_factory=StoredResponses)
    reasons: bool = False
    """Replies begin with signed reasoning where the provider's would, and that is recorded."""
    warehouse: "Warehouse | None" = None
    """Its MCP server, from the first request to that."""

    async def answer(self, call: ModelCall, check_rules: Callable[[], None]) -> Answer:
        try:
            answer = self.model(call)
        except BadRequest as error:
            answer = refusal(error)
        # A live endpoint has rules of its own. No fault may hide that the provider's are broken.
        if not isinstance(answer, Relayed):
            try:
                check_rules()
            except BadRequest as error:
                return refusal(error)
        for fault in self.faults:
            answer = await fault(call, answer)
        return answer
