from pydantic_ai import Agent, RunContext
from pydantic_ai.models import Model

from shared import prompts


def researcher(model: Model) -> Agent:
    return Agent(model, name=prompts.WORKER_NAME, instructions=prompts.WORKER)


def build(model: Model) -> Agent:
    orchestrator = Agent(model, name="orchestrator", instructions=prompts.ORCHESTRATOR)
    worker = researcher(model)

    @orchestrator.tool(name=prompts.WORKER_NAME, description=prompts.WORKER_DESCRIPTION)
    async def research(ctx: RunContext, subtask: str) -> str:
        return (await worker.run(subtask, usage=ctx.usage)).output

    return orchestrator


async def run(model: Model, task: str) -> str:
    return (await build(model).run(task)).output
