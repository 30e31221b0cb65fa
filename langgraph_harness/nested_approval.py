from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langgraph.types import Checkpointer

from shared import prompts
from shared.contract import Decision, Outcome

from . import human_in_the_loop
from .human_in_the_loop import Graph, advance, answers, checkpoints, tool_loop


def build(model: BaseChatModel, checkpointer: Checkpointer) -> Graph:
    # A subgraph with no checkpointer uses its parent's, and its interrupts rise to the caller.
    clerk = human_in_the_loop.build(model, checkpointer=None)

    @tool(prompts.CLERK_NAME, description=prompts.CLERK_DESCRIPTION)
    async def delegate(request: str) -> str:
        result = await clerk.ainvoke({"messages": [HumanMessage(request)]})
        return str(result["messages"][-1].text)

    return tool_loop(model, prompts.SUPERVISOR, [delegate], checkpointer)


async def start(model: BaseChatModel, task: str, store: Path) -> Outcome:
    async with checkpoints(store) as saver:
        return await advance(build(model, saver), {"messages": [HumanMessage(task)]})


async def resume(model: BaseChatModel, store: Path, decisions: list[Decision]) -> Outcome:
    async with checkpoints(store) as saver:
        return await advance(build(model, saver), answers(decisions))
