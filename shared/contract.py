"""The shapes that pass between a harness and whoever runs it.

A harness is a package with these entry points. `model` is whatever its `make_model` returns.

    model.make_model(endpoint) -> model
    orchestrator_workers.run(model, task) -> str

    human_in_the_loop.start(model, task, store) -> Outcome          a resumable gate,
    human_in_the_loop.resume(model, store, decisions) -> Outcome
    human_in_the_loop.run(model, task, approve) -> str              or an inline one

Probes also look for these. Each is optional.

    nested_approval.start, .resume or .run                          as in human_in_the_loop
    capabilities.instrument(provider) -> None
    capabilities.run_capped(model, task, limit) -> str
    capabilities.run_with_usage(model, task) -> Usage
    capabilities.start_fan_out(model, task, store) -> str
    capabilities.resume_fan_out(model, task, store) -> str
    capabilities.start_with_policy(model, task, store, policy) -> Outcome
    capabilities.recover(model, store, decisions) -> Outcome        default: resume
    capabilities.cancel_fan_out(model, task, cancel) -> None        default: Task.cancel
    capabilities.cancel_agent(model, task, store, cancel) -> None   default: Task.cancel
    remedies.REMEDIES: Remedies

All are coroutines except `make_model` and `instrument`. `store` is an empty folder that outlives
the process. `cancel` is an `asyncio.Event` that is set when the run should stop. When the framework
reports a failure in its result rather than by raising, the harness raises.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Endpoint:
    """Where the model is served. The key is a dummy, also when the model is live."""

    root_url: str
    model: str = "fake-model"
    api_key: str = "not-a-key"

    @property
    def base_url(self) -> str:
        """The address as OpenAI clients want it. Anthropic clients want `root_url`."""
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

Remedies = Mapping[str, Mapping[str, Callable[..., Any] | None]]
"""For a probe's name, the entry points to replace: `{"model.make_model": with_retries}`.

None takes one away, as when an inline `run` stands in for `start`.
"""
