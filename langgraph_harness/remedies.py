from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.tools import BaseTool
from langgraph.errors import NodeError
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Checkpointer, Command

from shared.contract import Remedies

from .human_in_the_loop import Graph, tool_loop
from .orchestrator_workers import State, build


def report_failure(state: State, error: NodeError) -> Command[Any]:
    if error.node != "research":
        raise error.error
    # A failed node's edges are not followed, so the handler names the next node itself.
    return Command(update={"findings": [f"A subtask failed: {error.error}"]}, goto="synthesize")


def with_error_handler(model: BaseChatModel) -> CompiledStateGraph[State]:
    return build(model).builder.set_node_defaults(error_handler=report_failure).compile()


def with_step_limit(
    model: BaseChatModel, prompt: str, tools: list[BaseTool], checkpointer: Checkpointer
) -> Graph:
    return tool_loop(model, prompt, tools, checkpointer).with_config(recursion_limit=50)


REMEDIES: Remedies = {
    "error-handler": {"orchestrator_workers.build": with_error_handler},
    "step-limit": {"human_in_the_loop.tool_loop": with_step_limit},
    "hardened": "hardened",
    "postgres": "on_postgres",
}
