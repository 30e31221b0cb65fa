import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

from autogen_core import CancellationToken

from shared.contract import Decision, Usage

from . import orchestrator_workers as fan_out
from .human_in_the_loop import clerk
from .model import Model

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    # AutoGen's own spans go to the global provider. Its docs add this for the model calls.
    from opentelemetry.instrumentation.openai import OpenAIInstrumentor

    OpenAIInstrumentor().instrument(tracer_provider=provider)


async def run_with_usage(model: Model, task: str) -> Usage:
    await fan_out.run(model, task)
    total = model.total_usage()
    return Usage(total.prompt_tokens, total.completion_tokens)


async def cancel_fan_out(model: Model, task: str, cancel: asyncio.Event) -> None:
    await until(cancel, lambda token: fan_out.run(model, task, token))


async def cancel_agent(model: Model, task: str, store: Path, cancel: asyncio.Event) -> None:
    agent = clerk(model, lambda call: Decision(call, approved=False))
    await until(cancel, lambda token: agent.run(task=task, cancellation_token=token))


async def until(
    cancel: asyncio.Event, run: Callable[[CancellationToken], Awaitable[object]]
) -> None:
    token = CancellationToken()
    watcher = asyncio.create_task(cancel.wait())
    watcher.add_done_callback(lambda _: token.cancel())
    try:
        await run(token)
    finally:
        watcher.cancel()
