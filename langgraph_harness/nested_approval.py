from pathlib import Path

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode

from shared import prompts
from shared.contract import Decision, Outcome

from . import human_in_the_loop as gate


def build(model: BaseChatModel) -> StateGraph[MessagesState]:
    # A subgraph with no checkpointer uses its parent's, and its interrupts rise to the caller.
    clerk = gate.build(model).compile()

    @tool(prompts.CLERK_NAME, description=prompts.CLERK_DESCRIPTION)
    async def delegate(request: str) -> str:
        result = await clerk.ainvoke({"messages": [HumanMessage(request)]})
        return str(result["messages"][-1].text)

    async def supervisor(state: MessagesState) -> MessagesState:
        messages = [SystemMessage(prompts.SUPERVISOR), *state["messages"]]
        return {"messages": [await model.bind_tools([delegate]).ainvoke(messages)]}

    graph = StateGraph(MessagesState)
    graph.add_node(supervisor)
    graph.add_node("tools", ToolNode([delegate]))
    graph.add_edge(START, "supervisor")
    graph.add_conditional_edges("supervisor", gate.call_tools, ["tools"])
    graph.add_edge("tools", "supervisor")
    return graph


async def start(model: BaseChatModel, task: str, store: Path) -> Outcome:
    return await gate.advance(build(model), {"messages": [HumanMessage(task)]}, store)


async def resume(model: BaseChatModel, store: Path, decisions: list[Decision]) -> Outcome:
    return await gate.advance(build(model), gate.answers(decisions), store)
