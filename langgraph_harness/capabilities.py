from collections.abc import Awaitable
from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.types import interrupt

from shared import prompts
from shared.contract import Decision, Outcome, Policy, Usage
from shared.tools import GATED_TOOL, check_balance, send_payment

from . import human_in_the_loop as gate
from .orchestrator_workers import State, build, run

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument(tracer_provider=provider)


async def run_capped(model: BaseChatModel, task: str, limit: int) -> str:
    result = await build(model).ainvoke({"task": task}, {"max_concurrency": limit})
    return str(result["answer"])


async def metered(work: Awaitable[object]) -> Usage:
    with get_usage_metadata_callback() as meter:
        await work
    by_model = meter.usage_metadata.values()
    return Usage(
        sum(usage["input_tokens"] for usage in by_model),
        sum(usage["output_tokens"] for usage in by_model),
    )


async def run_with_usage(model: BaseChatModel, task: str) -> Usage:
    return await metered(run(model, task))


async def checkpointed_fan_out(model: BaseChatModel, step: State | None, store: Path) -> str:
    async with gate.checkpoints(store) as saver:
        graph = build(model).copy({"checkpointer": saver})
        result = await graph.ainvoke(step, {"configurable": {"thread_id": "research"}})
    return str(result["answer"])


async def start_fan_out(model: BaseChatModel, task: str, store: Path) -> str:
    return await checkpointed_fan_out(model, {"task": task}, store)


async def resume_fan_out(model: BaseChatModel, task: str, store: Path) -> str:
    # With no input, a thread goes on from its last checkpoint.
    return await checkpointed_fan_out(model, None, store)


async def start_with_policy(
    model: BaseChatModel, task: str, store: Path, policy: Policy
) -> Outcome:
    @tool(GATED_TOOL, description=send_payment.__doc__)
    def pay(recipient: str, amount: int) -> str:
        call = {"name": GATED_TOOL, "args": {"recipient": recipient, "amount": amount}}
        if policy(GATED_TOOL) and not interrupt(call)["approved"]:
            return "Cancelled by the user"
        return send_payment(recipient, amount)

    async with gate.checkpoints(store) as saver:
        graph = gate.tool_loop(model, prompts.CLERK, [pay, tool(check_balance)], saver)
        return await gate.advance(graph, {"messages": [HumanMessage(task)]})


async def recover(model: BaseChatModel, store: Path, decisions: list[Decision]) -> Outcome:
    async with gate.checkpoints(store) as saver:
        return await gate.advance(gate.build(model, saver), None)
