"""A fan-out of parallel tool calls. Each has a new researcher, so that they share no memory."""

import asyncio

from smolagents import Model, Tool, ToolCallingAgent

from shared import prompts
from shared.contract import Replacements

from .orchestrator_workers import researcher
from .results import answer


class ResearcherTool(Tool):
    name = prompts.WORKER_NAME
    description = prompts.WORKER_DESCRIPTION
    inputs = {"subtask": {"type": "string", "description": ""}}
    output_type = "string"

    def __init__(self, model: Model) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.model = model

    def forward(self, subtask: str) -> str:
        return answer(researcher(self.model), subtask)


def build(model: Model) -> ToolCallingAgent:
    return ToolCallingAgent([ResearcherTool(model)], model, instructions=prompts.ORCHESTRATOR)


async def run_capped(model: Model, task: str, limit: int) -> str:
    lead = build(model)
    lead.max_tool_threads = limit
    return await asyncio.to_thread(answer, lead, task)


REPLACES: Replacements = {
    "orchestrator_workers.build": build,
    "capabilities.run_capped": run_capped,
}
