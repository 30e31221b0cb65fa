"""Agents that check each call before it runs, and a fan-out that keeps what its workers found."""

import asyncio
from threading import Event
from typing import Any

from smolagents import AgentError, Model, OpenAIModel, Tool, ToolCallingAgent
from smolagents.utils import AgentToolCallError

from shared import prompts
from shared.contract import Approver, Endpoint, Replacements, Usage

from .fresh_workers import ResearcherTool
from .human_in_the_loop import CheckBalance, SendPayment
from .results import answer

MAX_WORKERS = 64


def make_model(endpoint: Endpoint) -> OpenAIModel:
    # OpenAI's client still retries. smolagents' own retries on top of that wait for minutes.
    return OpenAIModel(
        model_id=endpoint.model, api_base=endpoint.base_url, api_key=endpoint.api_key, retry=False
    )


class CheckedAgent(ToolCallingAgent):
    """Serves one run. Agents that share `stop` are interrupted together."""

    def __init__(self, tools: list[Tool], model: Model, instructions: str, stop: Event) -> None:
        super().__init__(tools, model, instructions=instructions, max_tool_threads=MAX_WORKERS)
        self.stop = stop

    def interrupt(self) -> None:
        self.stop.set()
        super().interrupt()  # type: ignore[no-untyped-call]

    def execute_tool_call(self, tool_name: str, arguments: dict[str, str] | str) -> Any:
        if self.stop.is_set():
            self.interrupt()
            raise AgentToolCallError("The run was interrupted.", self.logger)
        # Broken or cut JSON arrives as a string. The answer is a tool call too.
        if not isinstance(arguments, dict):
            raise AgentToolCallError("The arguments are not a whole JSON object.", self.logger)
        return super().execute_tool_call(tool_name, arguments)


class Researchers(ResearcherTool):
    def __init__(self, model: Model, stop: Event) -> None:
        super().__init__(model)
        self.stop = stop
        self.workers: list[CheckedAgent] = []

    def forward(self, subtask: str) -> str:
        worker = CheckedAgent([], self.model, prompts.WORKER, self.stop)
        self.workers.append(worker)
        try:
            return answer(worker, subtask)
        except (AgentError, RuntimeError) as error:
            # Raising would discard the findings of the turn's other calls.
            return f"The subtask {subtask!r} failed: {error}"


def orchestrator(model: Model) -> CheckedAgent:
    stop = Event()
    return CheckedAgent([Researchers(model, stop)], model, prompts.ORCHESTRATOR, stop)


def clerk(model: Model, approve: Approver) -> CheckedAgent:
    return CheckedAgent([SendPayment(approve), CheckBalance()], model, prompts.CLERK, Event())


async def run_capped(model: Model, task: str, limit: int) -> str:
    lead = orchestrator(model)
    lead.max_tool_threads = limit
    return await asyncio.to_thread(answer, lead, task)


async def run_with_usage(model: Model, task: str) -> Usage:
    lead = orchestrator(model)
    await asyncio.to_thread(answer, lead, task)
    agents = [lead, *lead.tools[prompts.WORKER_NAME].workers]
    counts = [each.monitor.get_total_token_counts() for each in agents]
    return Usage(sum(c.input_tokens for c in counts), sum(c.output_tokens for c in counts))


REPLACES: Replacements = {
    "model.make_model": make_model,
    "orchestrator_workers.build": orchestrator,
    "human_in_the_loop.build": clerk,
    "capabilities.run_capped": run_capped,
    "capabilities.run_with_usage": run_with_usage,
}
