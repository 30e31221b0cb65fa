from autogen_agentchat.agents import (
    AssistantAgent,
    MessageFilterAgent,
    MessageFilterConfig,
    PerSourceFilter,
)
from autogen_agentchat.messages import StructuredMessage, TextMessage
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow
from autogen_core import CancellationToken
from pydantic import BaseModel

from shared import prompts

from .model import Model


class Plan(BaseModel):
    subtasks: list[str]


async def plan(model: Model, task: str, cancel: CancellationToken | None) -> list[str]:
    planner = AssistantAgent(
        "planner", model, system_message=prompts.PLANNER, output_content_type=Plan
    )
    reply = (await planner.run(task=task, cancellation_token=cancel)).messages[-1]
    assert isinstance(reply, StructuredMessage)
    return list(reply.content.subtasks)


def node(model: Model, name: str, instructions: str, hears: list[str]) -> MessageFilterAgent:
    # A team sends every message to every agent. Edges only set the order in which they run.
    agent = AssistantAgent(name, model, system_message=instructions)
    sources = [PerSourceFilter(source=source) for source in hears]
    return MessageFilterAgent(name, agent, MessageFilterConfig(per_source=sources))


async def run(model: Model, task: str, cancel: CancellationToken | None = None) -> str:
    # A graph cannot grow while it runs, so it is built once the plan is known.
    subtasks = [
        TextMessage(source=f"subtask_{n}", content=subtask)
        for n, subtask in enumerate(await plan(model, task, cancel))
    ]
    workers = [
        node(model, f"{prompts.WORKER_NAME}_{n}", prompts.WORKER, [subtask.source])
        for n, subtask in enumerate(subtasks)
    ]
    synthesizer = node(
        model, "synthesizer", prompts.SYNTHESIZER, ["user", *(each.name for each in workers)]
    )
    graph = DiGraphBuilder().add_node(synthesizer)
    for worker in workers:
        graph.add_node(worker).add_edge(worker, synthesizer)
    team = GraphFlow(graph.get_participants(), graph.build())
    # The findings follow this request as the workers' own messages.
    request = TextMessage(source="user", content=prompts.synthesis_request(task, []))
    result = await team.run(task=[request, *subtasks], cancellation_token=cancel)
    return result.messages[-1].to_text()
