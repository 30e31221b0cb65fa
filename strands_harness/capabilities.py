import asyncio
from pathlib import Path
from typing import TYPE_CHECKING, Any

from strands import Agent
from strands.hooks import BeforeToolCallEvent
from strands.models import Model
from strands.vended_interventions.hitl import HumanInTheLoop
from strands.vended_interventions.hitl.classifier import ClassifierResult

from shared import prompts
from shared.contract import Outcome, Policy, Usage

from .human_in_the_loop import clerk, gate, outcome, session
from .orchestrator_workers import orchestrator
from .results import answer

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    """Nothing to turn on: Strands writes its spans to the global provider."""


async def run_capped(model: Model, task: str, limit: int) -> str:
    # The tool executors run one call or all of them. Only background tasks take a cap.
    agent = orchestrator(
        model, background_tasks={"always": [prompts.WORKER_NAME], "max_concurrency": limit}
    )
    return answer(await agent.invoke_async(task))


async def run_with_usage(model: Model, task: str) -> Usage:
    result = await orchestrator(model).invoke_async(task)
    # `result.metrics` covers the orchestrator alone.
    assert result.invocation_context
    usage = result.invocation_context.usage
    return Usage(usage["inputTokens"], usage["outputTokens"])


async def start_fan_out(model: Model, task: str, store: Path) -> str:
    agent = orchestrator(model, session_manager=session(store, save_latest_on="message"))
    return answer(await agent.invoke_async(task))


async def resume_fan_out(model: Model, task: str, store: Path) -> str:
    agent = orchestrator(model, session_manager=session(store, save_latest_on="message"))
    return answer(await agent.invoke_async())


async def start_with_policy(model: Model, task: str, store: Path, policy: Policy) -> Outcome:
    def classify(event: BeforeToolCallEvent, **_: Any) -> ClassifierResult:
        return ClassifierResult(requires_human_in_the_loop=policy(event.tool_use["name"]))

    by_policy = HumanInTheLoop(classifier=classify)
    agent = clerk(model, interventions=[by_policy], session_manager=session(store))
    return outcome(await agent.invoke_async(task))


async def cancel_fan_out(model: Model, task: str, cancel: asyncio.Event) -> None:
    await _run_until(cancel, orchestrator(model), task)


async def cancel_agent(model: Model, task: str, store: Path, cancel: asyncio.Event) -> None:
    agent = clerk(model, interventions=[gate()], session_manager=session(store))
    await _run_until(cancel, agent, task)


async def _run_until(cancel: asyncio.Event, agent: Agent, task: str) -> None:
    running = asyncio.create_task(agent.invoke_async(task))
    await cancel.wait()
    agent.cancel()
    await running
