from collections.abc import Sequence
from typing import Any

from deepagents import SubAgent, create_deep_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langgraph.graph.state import CompiledStateGraph

from shared import prompts

RESEARCHER: SubAgent = {
    "name": prompts.WORKER_NAME,
    "description": prompts.WORKER_DESCRIPTION,
    "system_prompt": prompts.WORKER,
}


def build(
    model: BaseChatModel, middleware: Sequence[AgentMiddleware[Any]] = ()
) -> CompiledStateGraph[Any, Any, Any, Any]:
    return create_deep_agent(
        model, system_prompt=prompts.ORCHESTRATOR, subagents=[RESEARCHER], middleware=middleware
    )


async def run(model: BaseChatModel, task: str) -> str:
    result = await build(model).ainvoke({"messages": [{"role": "user", "content": task}]})
    return str(result["messages"][-1].text)
