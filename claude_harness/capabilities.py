import asyncio
import os
from pathlib import Path
from typing import TYPE_CHECKING

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, query

from shared.contract import Decision, Outcome, PendingCall, Policy, Usage
from shared.tools import GATED_TOOL

from . import human_in_the_loop
from .model import Model, last_result, new_session, no_prompt, saved_session, with_env
from .orchestrator_workers import build, run

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    # Spans come from the CLI, which inherits these. The SDK passes it the current span as parent.
    os.environ.update(
        CLAUDE_CODE_ENABLE_TELEMETRY="1",
        CLAUDE_CODE_ENHANCED_TELEMETRY_BETA="1",
        OTEL_TRACES_EXPORTER="otlp",
        OTEL_EXPORTER_OTLP_PROTOCOL="http/protobuf",
    )


async def run_capped(model: Model, task: str, limit: int) -> str:
    # This cap queues. CLAUDE_CODE_MAX_CONCURRENT_SUBAGENTS refuses the calls that are over it.
    return await run(with_env(model, CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY=str(limit)), task)


async def run_with_usage(model: Model, task: str) -> Usage:
    result = await last_result(query(prompt=task, options=build(model)))
    # `result.usage` leaves the subagents out.
    by_model = (result.model_usage or {}).values()
    return Usage(
        sum(usage["inputTokens"] for usage in by_model),
        sum(usage["outputTokens"] for usage in by_model),
    )


async def start_fan_out(model: Model, task: str, store: Path) -> str:
    return await run(new_session(model, store), task)


async def resume_fan_out(model: Model, task: str, store: Path) -> str:
    agent = with_env(build(model), CLAUDE_CODE_RESUME_INTERRUPTED_TURN="1")
    result = await last_result(query(prompt=no_prompt(), options=saved_session(agent, store)))
    return result.result or ""


async def start_with_policy(model: Model, task: str, store: Path, policy: Policy) -> Outcome:
    def approve(call: PendingCall) -> Decision:
        return Decision(call, not policy(GATED_TOOL), "This call needs approval.")

    return await human_in_the_loop.run(model, task, approve)


async def interrupt(options: ClaudeAgentOptions, task: str, cancel: asyncio.Event) -> None:
    async with ClaudeSDKClient(options) as client:
        await client.query(task)
        await cancel.wait()
        await client.interrupt()
        async for _ in client.receive_response():
            pass


async def cancel_fan_out(model: Model, task: str, cancel: asyncio.Event) -> None:
    await interrupt(build(model), task, cancel)


async def cancel_agent(model: Model, task: str, store: Path, cancel: asyncio.Event) -> None:
    await interrupt(human_in_the_loop.clerk(model), task, cancel)
