from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.tools import tool
from langgraph.prebuilt import ToolNode
from langgraph.prebuilt.tool_node import ToolCallRequest
from langgraph.types import interrupt

from shared import prompts
from shared.contract import Decision, Outcome, Policy, Usage
from shared.tools import check_balance, send_payment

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
    # In ToolNode's hook: a policy that raised inside the tool would only test our own `if`.
    async def ask(request: ToolCallRequest, execute: Callable[..., Awaitable[Any]]) -> Any:
        call = request.tool_call
        if policy(call["name"]) and not interrupt(call)["approved"]:
            return ToolMessage("Cancelled by the user", tool_call_id=call["id"])
        return await execute(request)

    tools = [tool(send_payment), tool(check_balance)]
    loop = gate.tool_loop(model, prompts.CLERK, tools, None)
    del loop.builder.nodes["tools"]
    loop.builder.add_node("tools", ToolNode(tools, awrap_tool_call=ask))
    async with gate.checkpoints(store) as saver:
        graph = loop.builder.compile(saver).with_config(loop.config)
        return await gate.advance(graph, {"messages": [HumanMessage(task)]})


async def recover(model: BaseChatModel, store: Path, decisions: list[Decision]) -> Outcome:
    async with gate.checkpoints(store) as saver:
        return await gate.advance(gate.build(model, saver), None)
