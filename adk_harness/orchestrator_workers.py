from google.adk import Agent, Runner, Workflow
from google.adk.models import BaseLlm
from google.adk.sessions import InMemorySessionService
from google.adk.workflow import START, BaseNode, node
from google.genai.types import Part
from pydantic import BaseModel

from shared import prompts

from .events import answer, send


class Plan(BaseModel):
    subtasks: list[str]


# A function gets the previous node's output only through a parameter of this name.
def subtasks(node_input: Plan) -> list[str]:
    return node_input.subtasks


def researcher(model: BaseLlm) -> Agent:
    return Agent(name=prompts.WORKER_NAME, model=model, instruction=prompts.WORKER)


def build(model: BaseLlm, task: str, workers: BaseNode | None = None) -> Workflow:
    planner = Agent(name="planner", model=model, instruction=prompts.PLANNER, output_schema=Plan)
    workers = workers or node(researcher(model), parallel_worker=True)
    synthesizer = Agent(name="synthesizer", model=model, instruction=prompts.SYNTHESIZER)

    def combine(node_input: list[str]) -> str:
        return prompts.synthesis_request(task, node_input)

    return Workflow(
        name="research", edges=[(START, planner, subtasks, workers, combine, synthesizer)]
    )


def in_memory(workflow: Workflow) -> Runner:
    return Runner(node=workflow, session_service=InMemorySessionService(), auto_create_session=True)


async def run(model: BaseLlm, task: str) -> str:
    return answer(await send(in_memory(build(model, task)), [Part(text=task)]))
