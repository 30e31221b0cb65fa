from pathlib import Path
from typing import TYPE_CHECKING

from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

from shared.contract import Decision, Outcome, Policy, Usage

from . import human_in_the_loop as gate
from .orchestrator_workers import State, build, run

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    from openinference.instrumentation.langchain import LangChainInstrumentor

    LangChainInstrumentor().instrument(tracer_provider=provider)


async def run_capped(model: BaseChatModel, task: str, limit: int) -> str:
    result = await build(model).compile().ainvoke({"task": task}, {"max_concurrency": limit})
    return str(result["answer"])


async def run_with_usage(model: BaseChatModel, task: str) -> Usage:
    with get_usage_metadata_callback() as meter:
        await run(model, task)
    by_model = meter.usage_metadata.values()
    return Usage(
        sum(usage["input_tokens"] for usage in by_model),
        sum(usage["output_tokens"] for usage in by_model),
    )


async def checkpointed_fan_out(model: BaseChatModel, step: State | None, store: Path) -> str:
    async with AsyncSqliteSaver.from_conn_string(str(store / "checkpoints.db")) as checkpointer:
        graph = build(model).compile(checkpointer)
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
    return await gate.advance(gate.build(model, policy), {"messages": [HumanMessage(task)]}, store)


async def recover(model: BaseChatModel, store: Path, decisions: list[Decision]) -> Outcome:
    return await gate.advance(gate.build(model), None, store)
