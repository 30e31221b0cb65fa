"""The fan-out with a new researcher for each call, so that parallel calls share no memory."""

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


REPLACES: Replacements = {"orchestrator_workers.build": build}
