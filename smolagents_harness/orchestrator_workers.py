import asyncio

from smolagents import CodeAgent, Model, MultiStepAgent, ToolCallingAgent

from shared import prompts

from .results import answer


def researcher(model: Model) -> ToolCallingAgent:
    return ToolCallingAgent(
        [],
        model,
        instructions=prompts.WORKER,
        name=prompts.WORKER_NAME,
        description=prompts.WORKER_DESCRIPTION,
    )


def build(model: Model) -> MultiStepAgent:
    # Its code calls the researcher in turn. A ToolCallingAgent here would call it on several
    # threads, which overwrite each other's task: fresh_workers.py is the parallel form.
    return CodeAgent(
        [], model, instructions=prompts.ORCHESTRATOR, managed_agents=[researcher(model)]
    )


async def run(model: Model, task: str) -> str:
    # smolagents has no async entry point.
    return await asyncio.to_thread(answer, build(model), task)
