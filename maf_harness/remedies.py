from collections.abc import Callable
from pathlib import Path

from agent_framework import Agent, FileCheckpointStorage, Message, Workflow
from agent_framework.orchestrations import HandoffBuilder

from shared import prompts
from shared.contract import Decision, Outcome, Remedies

from .human_in_the_loop import clerk, outcome, respond
from .model import Model
from .nested_approval import supervisor
from .orchestrator_workers import researcher


async def run_with_agent_as_tool(model: Model, task: str) -> str:
    lead = Agent(
        client=model, instructions=prompts.ORCHESTRATOR, tools=[researcher(model).as_tool()]
    )
    return (await lead.run(task)).text


def clerk_has_reported(conversation: list[Message]) -> bool:
    return any(each.author_name == prompts.CLERK_NAME and each.text for each in conversation)


def build_handoff(model: Model, store: Path) -> Workflow:
    first, second = supervisor(model), clerk(model)
    for agent in (first, second):
        # HandoffBuilder refuses an agent without this.
        agent.require_per_service_call_history_persistence = True
    builder = HandoffBuilder(
        name="payments",
        participants=[first, second],
        checkpoint_storage=FileCheckpointStorage(store),
        termination_condition=clerk_has_reported,
    )
    return builder.with_start_agent(first).add_handoff(first, [second]).build()


async def start_with_handoff(model: Model, task: str, store: Path) -> Outcome:
    return outcome(await build_handoff(model, store).run(task))


async def resume_with_handoff(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    return await respond(build_handoff(model, store), store, decisions)


AGENT_AS_TOOL = {"orchestrator_workers.run": run_with_agent_as_tool}
HANDOFF: dict[str, Callable[..., object]] = {
    "nested_approval.start": start_with_handoff,
    "nested_approval.resume": resume_with_handoff,
}

REMEDIES: Remedies = {
    "parallel-fan-out": AGENT_AS_TOOL,
    "isolated-workers": AGENT_AS_TOOL,
    "survives-worker-failure": AGENT_AS_TOOL,
    "nested-approval": HANDOFF,
}
