import asyncio

from smolagents import Model, ToolCallingAgent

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


def build(model: Model) -> ToolCallingAgent:
    # Calls made at once share this one researcher, and overwrite each other's task.
    # fresh_workers.py does not lose subtasks.
    return ToolCallingAgent(
        [], model, instructions=prompts.ORCHESTRATOR, managed_agents=[researcher(model)]
    )


async def run(model: Model, task: str) -> str:
    # smolagents has no async entry point.
    return await asyncio.to_thread(answer, build(model), task)
