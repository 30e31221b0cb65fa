"""A pause inside `Agent.as_tool()` surfaces on the outer run, and is decided there."""

from pathlib import Path

from agents import Agent, Model

from shared import prompts
from shared.contract import Decision, Outcome

from .human_in_the_loop import advance, clerk, decide


def supervisor(model: Model) -> Agent:
    return Agent(
        name="supervisor",
        instructions=prompts.SUPERVISOR,
        model=model,
        tools=[clerk(model).as_tool(prompts.CLERK_NAME, prompts.CLERK_DESCRIPTION)],
    )


async def start(model: Model, task: str, store: Path) -> Outcome:
    return await advance(supervisor(model), task, store)


async def resume(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    return await decide(supervisor(model), store, decisions)
