"""The fan-out as one crew, whose lead hands the subtasks to a coworker."""

from pathlib import Path

from crewai import LLM, BaseLLM, Crew, Task
from crewai.state import CheckpointConfig

from shared import prompts
from shared.contract import Replacements, Usage

from . import capabilities
from .orchestrator_workers import agent

MAX_TURNS = 100


def build(model: BaseLLM, task: str) -> Crew:
    # A coworker refuses a task while it has one, so the lead must hand out one in each turn.
    settings = model.model_dump(include={"model", "provider", "api", "base_url", "stream"})
    in_turn = LLM(**settings, api_key=model.api_key, parallel_tool_calls=False)
    lead = agent(in_turn, "lead", prompts.ORCHESTRATOR)
    lead.allow_delegation, lead.max_iter = True, MAX_TURNS
    request = Task(description=task, expected_output="An answer.", agent=lead)
    return Crew(agents=[lead, agent(model, prompts.WORKER_NAME, prompts.WORKER)], tasks=[request])


async def run(model: BaseLLM, task: str) -> str:
    return str(await build(model, task).kickoff_async())


async def run_with_usage(model: BaseLLM, task: str) -> Usage:
    usage = (await build(model, task).kickoff_async()).token_usage  # type: ignore[union-attr, unused-ignore]
    return Usage(usage.prompt_tokens, usage.completion_tokens)


async def start_fan_out(model: BaseLLM, task: str, store: Path) -> str:
    crew = build(model, task)
    crew.checkpoint = CheckpointConfig(location=str(store))
    return str(await crew.kickoff_async())


async def resume_fan_out(model: BaseLLM, task: str, store: Path) -> str:
    # There is no checkpoint until a task has finished.
    resume = capabilities.resume_fan_out if any(store.rglob("*.json")) else start_fan_out
    return await resume(model, task, store)


REPLACES: Replacements = {
    "orchestrator_workers.run": run,
    "capabilities.run_with_usage": run_with_usage,
    "capabilities.start_fan_out": start_fan_out,
    "capabilities.resume_fan_out": resume_fan_out,
}
