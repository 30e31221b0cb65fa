from agents import Agent, Model, Runner

from shared import prompts


def orchestrator(model: Model) -> Agent:
    worker = Agent(name=prompts.WORKER_NAME, instructions=prompts.WORKER, model=model)
    return Agent(
        name="orchestrator",
        instructions=prompts.ORCHESTRATOR,
        model=model,
        tools=[worker.as_tool(prompts.WORKER_NAME, prompts.WORKER_DESCRIPTION)],
    )


async def run(model: Model, task: str) -> str:
    result = await Runner.run(orchestrator(model), task)
    return result.final_output_as(str)
