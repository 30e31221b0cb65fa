"""`Workflow.run(stream=True)`, which makes the workflow's agents stream."""

from typing import Any

from agent_framework import AgentResponse, Workflow, WorkflowRunResult

from shared.contract import Outcome, Replacements, Usage

from . import human_in_the_loop as gate
from . import orchestrator_workers as fan_out
from .capabilities import usage_in
from .model import Model


async def stream(workflow: Workflow, task: str | None, **options: Any) -> WorkflowRunResult:
    return await workflow.run(task, stream=True, **options).get_final_response()


def answer(result: WorkflowRunResult) -> str:
    # A graph's outputs are the pieces of a message. A functional workflow's is what it returns.
    outputs = result.get_outputs()
    last = outputs[-1]
    return (last if isinstance(last, AgentResponse) else AgentResponse.from_updates(outputs)).text


async def run(model: Model, task: str) -> str:
    return answer(await stream(fan_out.build(model), task))


async def run_with_usage(model: Model, task: str) -> Usage:
    return usage_in(await stream(fan_out.build(model), task))


async def advance(workflow: Workflow, task: str | None = None, **options: Any) -> Outcome:
    result = await stream(workflow, task, **options)
    return gate.outcome(result) if result.get_request_info_events() else answer(result)


STREAMED: Replacements = {
    "orchestrator_workers.run": run,
    "capabilities.run_with_usage": run_with_usage,
    "human_in_the_loop.advance": advance,
}
