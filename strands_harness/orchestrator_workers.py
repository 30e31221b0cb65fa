from typing import Any

from strands import Agent, ToolContext, tool
from strands.models import Model

from shared import prompts

from .results import answer


def orchestrator(model: Model, **options: Any) -> Agent:
    # A new agent for each call: `Agent.as_tool()` refuses a call while another is running.
    @tool(name=prompts.WORKER_NAME, description=prompts.WORKER_DESCRIPTION, context=True)
    async def research(subtask: str, tool_context: ToolContext) -> str:
        worker = Agent(
            model, name=prompts.WORKER_NAME, system_prompt=prompts.WORKER, callback_handler=None
        )
        # Without these two, the worker is outside the run's usage, limits and cancellation.
        result = await worker.invoke_async(
            subtask,
            invocation_context=tool_context.invocation_context,
            cancel_signal=tool_context.cancel_signal,
        )
        return answer(result)

    return Agent(
        model,
        name="orchestrator",
        system_prompt=prompts.ORCHESTRATOR,
        tools=[research],
        callback_handler=None,
        **options,
    )


async def run(model: Model, task: str) -> str:
    return answer(await orchestrator(model).invoke_async(task))
