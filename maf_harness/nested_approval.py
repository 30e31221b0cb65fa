from pathlib import Path

from agent_framework import Agent, FileCheckpointStorage, Workflow
from agent_framework.orchestrations import MagenticBuilder

from shared import prompts
from shared.contract import Decision, Outcome

from .human_in_the_loop import clerk, outcome, respond
from .model import Model


def supervisor(model: Model) -> Agent:
    return Agent(client=model, name="supervisor", instructions=prompts.SUPERVISOR)


def build(model: Model, store: Path) -> Workflow:
    # A workflow, since Agent.as_tool() does not pass a sub-agent's approval request upward.
    return MagenticBuilder(
        participants=[clerk(model)],
        manager_agent=supervisor(model),
        checkpoint_storage=FileCheckpointStorage(store),
    ).build()


async def start(model: Model, task: str, store: Path) -> Outcome:
    return outcome(await build(model, store).run(task))


async def resume(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    return await respond(build(model, store), store, decisions)
