from autogen_agentchat.agents import (
    AssistantAgent,
    MessageFilterAgent,
    MessageFilterConfig,
    PerSourceFilter,
)
from autogen_agentchat.messages import StructuredMessage, TextMessage
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow
from pydantic import BaseModel

from shared import prompts

from .model import Model


class Plan(BaseModel):
    subtasks: list[str]


def node(model: Model, name: str, instructions: str, hears: list[str]) -> MessageFilterAgent:
    # A team sends every message to every agent. Edges only set the order in which they run.
    agent = AssistantAgent(name, model, system_message=instructions)
    sources = [PerSourceFilter(source=source) for source in hears]
    return MessageFilterAgent(name, agent, MessageFilterConfig(per_source=sources))


def researcher(model: Model, number: int) -> MessageFilterAgent:
    return node(model, f"{prompts.WORKER_NAME}_{number}", prompts.WORKER, [f"subtask_{number}"])


def build(model: Model, subtasks: list[str], max_turns: int | None = None) -> GraphFlow:
    workers = [researcher(model, number) for number in range(len(subtasks))]
    synthesizer = node(
        model, "synthesizer", prompts.SYNTHESIZER, ["user", *(each.name for each in workers)]
    )
    graph = DiGraphBuilder().add_node(synthesizer)
    for worker in workers:
        graph.add_node(worker).add_edge(worker, synthesizer)
    return GraphFlow(graph.get_participants(), graph.build(), max_turns=max_turns)


async def plan(model: Model, task: str) -> list[str]:
    planner = AssistantAgent(
        "planner", model, system_message=prompts.PLANNER, output_content_type=Plan
    )
    reply = (await planner.run(task=task)).messages[-1]
    assert isinstance(reply, StructuredMessage)
    return list(reply.content.subtasks)


def briefing(task: str, subtasks: list[str]) -> list[TextMessage]:
    # The findings follow this request as the workers' own messages.
    return [
        TextMessage(source="user", content=prompts.synthesis_request(task, [])),
        *(TextMessage(source=f"subtask_{n}", content=text) for n, text in enumerate(subtasks)),
    ]


async def run(model: Model, task: str) -> str:
    # A graph cannot grow while it runs, so it is built once the plan is known.
    subtasks = await plan(model, task)
    result = await build(model, subtasks).run(task=briefing(task, subtasks))
    return result.messages[-1].to_text()
