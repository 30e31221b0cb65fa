from crewai import BaseLLM, Crew

from shared.contract import Remedies

from .orchestrator_workers import research_crew


def crew_in_turn(model: BaseLLM, task: str, subtasks: list[str]) -> Crew:
    crew = research_crew(model, task, subtasks)
    for research in crew.tasks[:-1]:
        research.async_execution = False
        research.context = []  # By default, a task in turn reads all the outputs before it.
    return crew


REMEDIES: Remedies = {
    "sequential": {"orchestrator_workers.research_crew": crew_in_turn},
    "delegated": "delegated",
    "hardened": "hardened",
}
