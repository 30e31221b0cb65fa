"""The researcher as an `AgentTool`, which the lead must call one subtask at a time."""

import asyncio
from pathlib import Path

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import TextMessageTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_agentchat.tools import AgentTool

from shared import prompts
from shared.contract import Replacements, Usage

from .capabilities import in_turns, until
from .model import Model


def without_parallel_calls(model: Model) -> Model:
    """AgentTool requires this. OpenAI refuses the setting from the worker, which has no tools."""
    component = model.dump_component()
    component.config["parallel_tool_calls"] = False
    return Model.load_component(component)


def build(model: Model, serial: Model, max_turns: int | None = None) -> RoundRobinGroupChat:
    worker = AssistantAgent(
        prompts.WORKER_NAME,
        model,
        description=prompts.WORKER_DESCRIPTION,
        system_message=prompts.WORKER,
    )
    lead = AssistantAgent(
        "lead", serial, system_message=prompts.ORCHESTRATOR, tools=[AgentTool(worker)]
    )
    # A team of one does the looping, so that each subtask is a turn, after which it can be saved.
    return RoundRobinGroupChat(
        [lead], termination_condition=TextMessageTermination("lead"), max_turns=max_turns
    )


async def run(model: Model, task: str) -> str:
    result = await build(model, without_parallel_calls(model)).run(task=task)
    return result.messages[-1].to_text()


async def run_with_usage(model: Model, task: str) -> Usage:
    clients = model, without_parallel_calls(model)
    await build(*clients).run(task=task)
    totals = [each.total_usage() for each in clients]
    return Usage(sum(t.prompt_tokens for t in totals), sum(t.completion_tokens for t in totals))


async def run_saved(model: Model, task: str, store: Path) -> str:
    team = build(model, without_parallel_calls(model), max_turns=1)
    return await in_turns(team, task, "lead", store)


async def cancel_fan_out(model: Model, task: str, cancel: asyncio.Event) -> None:
    team = build(model, without_parallel_calls(model))
    await until(cancel, lambda token: team.run(task=task, cancellation_token=token))


REPLACES: Replacements = {
    "orchestrator_workers.run": run,
    "capabilities.run_with_usage": run_with_usage,
    "capabilities.start_fan_out": run_saved,
    "capabilities.resume_fan_out": run_saved,
    "capabilities.cancel_fan_out": cancel_fan_out,
}
