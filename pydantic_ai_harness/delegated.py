"""Agent delegation: the model calls the worker through a tool."""

from pydantic_ai import Agent, ConcurrencyLimitedModel, RunContext
from pydantic_ai.models import Model

from shared import prompts
from shared.contract import Replacements, Usage

from .orchestrator_workers import researcher


def build(model: Model) -> Agent:
    orchestrator = Agent(model, name="orchestrator", instructions=prompts.ORCHESTRATOR)
    worker = researcher(model)

    @orchestrator.tool(name=prompts.WORKER_NAME, description=prompts.WORKER_DESCRIPTION)
    async def research(ctx: RunContext, subtask: str) -> str:
        return (await worker.run(subtask, usage=ctx.usage)).output

    return orchestrator


async def run(model: Model, task: str) -> str:
    return (await build(model).run(task)).output


async def run_capped(model: Model, task: str, limit: int) -> str:
    return await run(ConcurrencyLimitedModel(model, limit), task)


async def run_with_usage(model: Model, task: str) -> Usage:
    usage = (await build(model).run(task)).usage
    return Usage(usage.input_tokens, usage.output_tokens)


REPLACES: Replacements = {
    "orchestrator_workers.run": run,
    "capabilities.run_capped": run_capped,
    "capabilities.run_with_usage": run_with_usage,
}
