from collections.abc import Awaitable, Callable

from agent_framework import (
    Agent,
    ChatContext,
    ChatMiddlewareLayer,
    ChatResponse,
    UsageDetails,
    chat_middleware,
)

from shared import prompts
from shared.contract import Remedies, Usage

from .capabilities import total
from .model import Model
from .orchestrator_workers import build, researcher


async def run_with_agent_as_tool(model: Model, task: str) -> str:
    lead = Agent(
        client=model, instructions=prompts.ORCHESTRATOR, tools=[researcher(model).as_tool()]
    )
    return (await lead.run(task)).text


async def run_with_usage_middleware(model: Model, task: str) -> Usage:
    usages: list[UsageDetails] = []

    @chat_middleware
    async def track(context: ChatContext, call_next: Callable[[], Awaitable[None]]) -> None:
        await call_next()
        if isinstance(context.result, ChatResponse):
            usages.append(context.result.usage_details or {})

    assert isinstance(model, ChatMiddlewareLayer)
    model.chat_middleware.append(track)
    await build(model).run(task)
    return total(usages)


AGENT_AS_TOOL = {"orchestrator_workers.run": run_with_agent_as_tool}

REMEDIES: Remedies = {
    "parallel-fan-out": AGENT_AS_TOOL,
    "isolated-workers": AGENT_AS_TOOL,
    "survives-worker-failure": AGENT_AS_TOOL,
    "reports-true-usage": {"capabilities.run_with_usage": run_with_usage_middleware},
}
