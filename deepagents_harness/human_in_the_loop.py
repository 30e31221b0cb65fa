from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from deepagents import create_deep_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from shared import prompts
from shared.contract import Decision, Outcome, PendingCall
from shared.tools import GATED_TOOL, check_balance, send_payment

THREAD: RunnableConfig = {"configurable": {"thread_id": "payments"}}

Builder = Callable[..., CompiledStateGraph[Any, Any, Any, Any]]


def clerk(model: BaseChatModel) -> Builder:
    return partial(
        create_deep_agent,
        model,
        tools=[send_payment, check_balance],
        system_prompt=prompts.CLERK,
        interrupt_on={GATED_TOOL: True},
    )


async def advance(
    build: Builder, step: dict[str, Any] | Command[Any] | None, store: Path
) -> Outcome:
    async with AsyncSqliteSaver.from_conn_string(str(store / "checkpoints.db")) as checkpointer:
        result = await build(checkpointer=checkpointer).ainvoke(step, THREAD, version="v2")
    pending = [
        PendingCall(interrupt.id, action["name"], action["args"])
        for interrupt in result.interrupts
        for action in interrupt.value["action_requests"]
    ]
    return pending or str(result.value["messages"][-1].text)


def answers(decisions: list[Decision]) -> Command[Any]:
    # One interrupt holds all of a turn's gated calls, and decisions match them by position.
    by_interrupt: dict[str, Any] = {each.call.id: {"decisions": []} for each in decisions}
    for each in decisions:
        by_interrupt[each.call.id]["decisions"].append(
            {"type": "approve"} if each.approved else {"type": "reject", "message": each.reason}
        )
    return Command(resume=by_interrupt)


async def start(model: BaseChatModel, task: str, store: Path) -> Outcome:
    return await advance(clerk(model), {"messages": [{"role": "user", "content": task}]}, store)


async def resume(model: BaseChatModel, store: Path, decisions: list[Decision]) -> Outcome:
    return await advance(clerk(model), answers(decisions), store)
