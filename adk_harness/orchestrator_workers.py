from google.adk import Agent, Context, Workflow
from google.adk.apps import App
from google.adk.models import BaseLlm
from google.adk.sessions import InMemorySessionService
from google.adk.workflow import START, node
from google.genai.types import Part
from pydantic import BaseModel

from shared import prompts

from .events import answer, make_runner, send


class Plan(BaseModel):
    subtasks: list[str]


def researcher(model: BaseLlm) -> Agent:
    return Agent(name=prompts.WORKER_NAME, model=model, instruction=prompts.WORKER)


# A function gets the previous node's output only through a parameter of this name.
def subtasks(node_input: Plan) -> list[str]:
    return node_input.subtasks


def combine(ctx: Context, node_input: list[str]) -> str:
    assert ctx.user_content and ctx.user_content.parts
    return prompts.synthesis_request(ctx.user_content.parts[0].text or "", node_input)


def build(model: BaseLlm) -> Workflow:
    planner = Agent(name="planner", model=model, instruction=prompts.PLANNER, output_schema=Plan)
    workers = node(researcher(model), parallel_worker=True)
    synthesizer = Agent(name="synthesizer", model=model, instruction=prompts.SYNTHESIZER)
    return Workflow(
        name="research", edges=[(START, planner, subtasks, workers, combine, synthesizer)]
    )


async def run(model: BaseLlm, task: str) -> str:
    runner = make_runner(App(name="research", root_agent=build(model)), InMemorySessionService())
    return answer(await send(runner, [Part(text=task)]))
