from pathlib import Path

from strands import Agent
from strands.models import Model
from strands.vended_interventions.hitl import HumanInTheLoop

from shared import prompts
from shared.contract import Decision, Outcome
from shared.tools import FREE_TOOL

from .human_in_the_loop import advance, answers, session, tools


def clerk(model: Model) -> Agent:
    return Agent(
        model,
        name=prompts.CLERK_NAME,
        system_prompt=prompts.CLERK,
        tools=tools(),
        interventions=[HumanInTheLoop(allowed_tools=[FREE_TOOL])],
        callback_handler=None,
    )


def build(model: Model, store: Path) -> Agent:
    # `as_tool()` carries the clerk's interrupt upward, and its paused turn into this session.
    worker = clerk(model).as_tool(description=prompts.CLERK_DESCRIPTION)
    return Agent(
        model,
        name="supervisor",
        system_prompt=prompts.SUPERVISOR,
        tools=[worker],
        session_manager=session(store),
        callback_handler=None,
    )


async def start(model: Model, task: str, store: Path) -> Outcome:
    return await advance(build(model, store), task)


async def resume(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    return await advance(build(model, store), answers(decisions))
