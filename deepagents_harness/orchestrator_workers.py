from typing import Any

from deepagents import SubAgent, create_deep_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer

from shared import prompts


def researcher(model: BaseChatModel) -> SubAgent:
    return {
        "name": prompts.WORKER_NAME,
        "description": prompts.WORKER_DESCRIPTION,
        "system_prompt": prompts.WORKER,
        "model": model,
    }


def build(
    model: BaseChatModel, checkpointer: Checkpointer = None
) -> CompiledStateGraph[Any, Any, Any, Any]:
    # Subagents are reached through the built-in `task` tool. One turn's calls run at once.
    return create_deep_agent(
        model,
        system_prompt=prompts.ORCHESTRATOR,
        subagents=[researcher(model)],
        checkpointer=checkpointer,
    )


async def run(model: BaseChatModel, task: str) -> str:
    result = await build(model).ainvoke({"messages": [HumanMessage(task)]})
    return str(result["messages"][-1].text)
