from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepagents import create_deep_agent
from langchain.agents.middleware import InterruptOnConfig
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage

from shared import prompts
from shared.contract import Decision, Outcome, Policy, Usage
from shared.tools import GATED_TOOL, check_balance, send_payment

from . import human_in_the_loop as gate
from .orchestrator_workers import build, run

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument(tracer_provider=provider)


async def run_capped(model: BaseChatModel, task: str, limit: int) -> str:
    result = await build(model).ainvoke(
        {"messages": [HumanMessage(task)]}, {"max_concurrency": limit}
    )
    return str(result["messages"][-1].text)


async def run_with_usage(model: BaseChatModel, task: str) -> Usage:
    with get_usage_metadata_callback() as meter:
        await run(model, task)
    by_model = meter.usage_metadata.values()
    return Usage(
        sum(usage["input_tokens"] for usage in by_model),
        sum(usage["output_tokens"] for usage in by_model),
    )


async def checkpointed_fan_out(
    model: BaseChatModel, step: dict[str, Any] | None, store: Path
) -> str:
    async with gate.checkpoints(store) as saver:
        agent = build(model, saver)
        result = await agent.ainvoke(step, {"configurable": {"thread_id": "research"}})
    return str(result["messages"][-1].text)


async def start_fan_out(model: BaseChatModel, task: str, store: Path) -> str:
    return await checkpointed_fan_out(model, {"messages": [HumanMessage(task)]}, store)


async def resume_fan_out(model: BaseChatModel, task: str, store: Path) -> str:
    # With no input, a thread goes on from its last checkpoint.
    return await checkpointed_fan_out(model, None, store)


async def start_with_policy(
    model: BaseChatModel, task: str, store: Path, policy: Policy
) -> Outcome:
    review = InterruptOnConfig(
        allowed_decisions=["approve", "reject"],
        when=lambda request: policy(request.tool_call["name"]),
    )
    async with gate.checkpoints(store) as saver:
        agent = create_deep_agent(
            model,
            tools=[send_payment, check_balance],
            system_prompt=prompts.CLERK,
            interrupt_on={GATED_TOOL: review},
            checkpointer=saver,
        )
        return await gate.advance(agent, {"messages": [HumanMessage(task)]})


async def recover(model: BaseChatModel, store: Path, decisions: list[Decision]) -> Outcome:
    async with gate.checkpoints(store) as saver:
        return await gate.advance(gate.build(model, saver), None)
