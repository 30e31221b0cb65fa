from agent_framework import Agent, Workflow, WorkflowRunResult
from agent_framework.orchestrations import MagenticBuilder

from shared import prompts

from .model import Model


def researcher(model: Model) -> Agent:
    return Agent(
        client=model,
        name=prompts.WORKER_NAME,
        description=prompts.WORKER_DESCRIPTION,
        instructions=prompts.WORKER,
    )


def build(model: Model) -> Workflow:
    manager = Agent(client=model, name="manager", instructions=prompts.ORCHESTRATOR)
    # The manager picks one speaker per round, whatever its instructions say.
    return MagenticBuilder(participants=[researcher(model)], manager_agent=manager).build()


def answer(result: WorkflowRunResult) -> str:
    return str(result.get_outputs()[-1].text)


async def run(model: Model, task: str) -> str:
    return answer(await build(model).run(task))
