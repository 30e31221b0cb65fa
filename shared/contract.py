"""What a harness provides, and the shapes that pass between it and whoever runs it.

A harness is a package. Each protocol is met by the module that it names, and `model` is whatever
`make_model` returns. `store` is an empty folder that outlives the process. When the framework
reports a failure in its result rather than by raising, the harness raises.
"""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar

if TYPE_CHECKING:
    # It is slow to import, and `list` reads this file.
    import asyncio


@dataclass(frozen=True)
class Endpoint:
    """Where the model is served. The key is a dummy, also when the model is live."""

    root_url: str
    model: str = "fake-model"
    api_key: str = "not-a-key"
    wire: str = "openai-chat"
    """The API to speak: the manifest's `wire`, or one of its `other_wires` if that is asked for."""

    @property
    def base_url(self) -> str:
        """The address as OpenAI clients want it. All others want `root_url`."""
        return f"{self.root_url}/v1"


@dataclass(frozen=True)
class PendingCall:
    """A gated tool call. `id` is whatever the framework needs to find it again."""

    id: str
    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Decision:
    call: PendingCall
    approved: bool
    reason: str = ""
    edited: dict[str, Any] | None = None
    """The arguments to run with in place of the call's. Only a gate with `edits` gets any."""


@dataclass(frozen=True)
class Usage:
    input_tokens: int
    output_tokens: int


Outcome = str | list[PendingCall]
"""The final answer, or the calls that the run paused on."""

Approver = Callable[[PendingCall], Decision]
"""Blocks until the person has decided."""

Policy = Callable[[str], bool]
"""Says, given a tool's name, whether a call needs approval. It may raise."""

Tell = Callable[[Literal["text", "tool_call", "tool_result"], str], object]
"""Takes each of the framework's own events as it comes: some text, a tool's name or a result."""

Say = Callable[[str, str, Tell], Awaitable[str]]
"""Given a conversation's id, adds a message to that conversation, and gives the answer."""

Replacements = Mapping[str, Any]
"""What to use in place of the harness's own, by names such as `human_in_the_loop.build`.

Every module of the harness then uses the replacement, but for the one that made it: there, a name
that was imported with `from` still means the original. `streaming.STREAMED` and
`streaming.NOT_STREAMED` switch a run to that mode. `call_id.KEYED` makes the gated tool pass the
framework's id for its call to `send_payment_once`.
"""

Remedies = Mapping[str, Replacements | str]
"""`remedies.REMEDIES`: each remedy's replacements, or the module that has them as `REPLACES`.

A module is imported only for its own remedy, so it can use that remedy's own requirements. An entry
point is replaced only for the runner. None takes one away, as when an inline `run` stands in for
`start`.
"""

Made = TypeVar("Made", covariant=True)
Model = TypeVar("Model", contravariant=True)


class Client(Protocol[Made]):
    """`model.py`"""

    def make_model(self, endpoint: Endpoint, /) -> Made: ...


class FanOut(Protocol[Model]):
    """`orchestrator_workers.py`"""

    async def run(self, model: Model, task: str, /) -> str: ...


class ResumableGate(Protocol[Model]):
    """`human_in_the_loop.py` and the optional `nested_approval.py` meet this or `InlineGate`."""

    async def start(self, model: Model, task: str, store: Path, /) -> Outcome: ...
    async def resume(self, model: Model, store: Path, decisions: list[Decision], /) -> Outcome: ...


class InlineGate(Protocol[Model]):
    async def run(self, model: Model, task: str, approve: Approver, /) -> str: ...


class Assistant(Protocol[Model]):
    """The optional `assistant.py`."""

    def serve(self, model: Model, store: Path, mcp_url: str, /) -> AbstractAsyncContextManager[Say]:
        """Sets up what a server would keep for its lifetime. Conversations are kept in `store`."""


class HandOff(Protocol[Model]):
    """The optional `handoff.py`."""

    def run(self, model: Model, messages: list[str], /) -> AsyncIterator[str]:
        """Gives the answer to each message of one conversation, before it takes the next."""


class Pipeline(Protocol[Model]):
    """The optional `pipeline.py`."""

    async def run(self, model: Model, task: str, /) -> str:
        """Gives the draft that was approved."""


class Fallback(Protocol[Model]):
    """The optional `fallback.py`: the clerk, with the framework's switch to a second model."""

    async def run(self, model: Model, second: Model, task: str, store: Path, /) -> str: ...


class Capabilities(Protocol[Model]):
    """`capabilities.py`, for probes. Each is optional, and a probe that lacks one is skipped."""

    def instrument(self, tracer_provider: Any, /) -> None: ...
    async def run_capped(self, model: Model, task: str, limit: int, /) -> str: ...
    async def run_with_usage(self, model: Model, task: str, /) -> Usage: ...
    async def start_fan_out(self, model: Model, task: str, store: Path, /) -> str: ...
    async def resume_fan_out(self, model: Model, task: str, store: Path, /) -> str: ...
    async def start_with_policy(
        self, model: Model, task: str, store: Path, policy: Policy, /
    ) -> Outcome: ...

    async def recover(self, model: Model, store: Path, decisions: list[Decision], /) -> Outcome:
        """Goes on after a crash. The default is `resume`.

        If the crash came before any pause, there are no decisions, and if it then raises or is
        missing, `start` runs again.
        """

    async def run_with_timeout(self, model: Model, task: str, store: Path, seconds: int, /) -> str:
        """The clerk, under the framework's limit on a whole run. The default is `asyncio`'s."""

    async def run_guarded(
        self, model: Model, task: str, store: Path, trips: Callable[[], bool], /
    ) -> str:
        """The clerk, behind the framework's input guardrail. `trips` blocks for a while."""

    async def cancel_fan_out(self, model: Model, task: str, cancel: "asyncio.Event", /) -> None:
        """Runs, and stops once `cancel` is set. The default here and below is `Task.cancel`."""

    async def cancel_agent(
        self, model: Model, task: str, store: Path, cancel: "asyncio.Event", /
    ) -> None: ...
