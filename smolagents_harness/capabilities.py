import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from smolagents import Model, MultiStepAgent

from shared.contract import Decision, Usage

from . import human_in_the_loop as gate
from .orchestrator_workers import build
from .results import answer, finish

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    from openinference.instrumentation.smolagents import SmolagentsInstrumentor

    SmolagentsInstrumentor().instrument(tracer_provider=provider)


async def run_with_usage(model: Model, task: str) -> Usage:
    result = await asyncio.to_thread(finish, build(model), task)
    assert result.token_usage
    return Usage(result.token_usage.input_tokens, result.token_usage.output_tokens)


async def cancel_fan_out(model: Model, task: str, cancel: asyncio.Event) -> None:
    await _run_until(cancel, build(model), task)


async def cancel_agent(model: Model, task: str, store: Path, cancel: asyncio.Event) -> None:
    await _run_until(cancel, gate.build(model, lambda call: Decision(call, approved=False)), task)


async def _run_until(cancel: asyncio.Event, agent: MultiStepAgent, task: str) -> None:
    running = asyncio.create_task(asyncio.to_thread(answer, agent, task))
    await cancel.wait()
    agent.interrupt()
    await running
