"""A planned fan-out as a functional workflow, an API that is marked experimental."""

import asyncio
from typing import Any

from agent_framework import (
    Agent,
    AgentResponse,
    FunctionalWorkflow,
    Message,
    RunContext,
    WorkflowRunResult,
    step,
    workflow,
)
from pydantic import BaseModel

from shared import prompts
from shared.contract import Replacements, Usage

from .capabilities import total
from .model import Model


class Plan(BaseModel):
    subtasks: list[str]


def agent(model: Model, instructions: str, **options: Any) -> Agent[Any]:
    return Agent(client=model, instructions=instructions, default_options=options)


# A step's result is checkpointed under its arguments. An agent cannot be part of that key.
@step(replay_key=lambda key, agent, request: key)
async def ask(key: str, agent: Agent[Any], request: str, ctx: RunContext) -> AgentResponse:
    # Unlike a graph, this workflow does not make its agents stream.
    if ctx.is_streaming():
        reply = await agent.run(request, stream=True).get_final_response()
    else:
        reply = await agent.run(request)
    # The whole reply holds a Plan, and a checkpoint refuses types that it was not told to allow.
    text = Message("assistant", [reply.text])
    return AgentResponse(messages=[text], usage_details=reply.usage_details)


async def research(model: Model, number: int, subtask: str) -> str:
    return str((await ask(f"subtask {number}", agent(model, prompts.WORKER), subtask)).text)


def build(model: Model) -> FunctionalWorkflow:
    planner = agent(model, prompts.PLANNER, response_format=Plan)
    synthesizer = agent(model, prompts.SYNTHESIZER)

    @workflow(name="research")
    async def fan_out(task: str) -> Any:
        plan = Plan.model_validate_json((await ask("plan", planner, task)).text)
        findings = await asyncio.gather(
            *(research(model, number, each) for number, each in enumerate(plan.subtasks))
        )
        return await ask("synthesis", synthesizer, prompts.synthesis_request(task, findings))

    return fan_out.build()


def usage_in(events: WorkflowRunResult) -> Usage:
    replies: list[AgentResponse] = [e.data for e in events if e.type == "executor_completed"]
    return total([each.usage_details or {} for each in replies])


REPLACES: Replacements = {"orchestrator_workers.build": build, "capabilities.usage_in": usage_in}
