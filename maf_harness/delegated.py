"""Every worker is a tool of the agent above it: the researcher, and the nested clerk too."""

from pathlib import Path

from agent_framework import Agent, FileCheckpointStorage, Workflow, WorkflowBuilder

from shared import prompts
from shared.contract import Replacements

from .capabilities import recover, start_with_policy
from .human_in_the_loop import clerk, resume, start
from .model import Model
from .orchestrator_workers import researcher


def build(model: Model) -> Workflow:
    worker = researcher(model).as_tool()
    lead = Agent(client=model, name="lead", instructions=prompts.ORCHESTRATOR, tools=[worker])
    return WorkflowBuilder(name="research", start_executor=lead).build()


def build_nested(model: Model, store: Path) -> Workflow:
    # The clerk's request for approval becomes a failed tool call, and nobody is asked.
    worker = clerk(model).as_tool()
    lead = Agent(client=model, name="supervisor", instructions=prompts.SUPERVISOR, tools=[worker])
    return WorkflowBuilder(
        name="payments", start_executor=lead, checkpoint_storage=FileCheckpointStorage(store)
    ).build()


REPLACES: Replacements = {
    "orchestrator_workers.build": build,
    "nested_approval.build": build_nested,
    # A clerk on its own has no worker, so it is the plain one.
    "human_in_the_loop.start": start,
    "human_in_the_loop.resume": resume,
    "capabilities.recover": recover,
    "capabilities.start_with_policy": start_with_policy,
}
