from pathlib import Path

from strands import Agent
from strands.models import Model

from shared import prompts
from shared.contract import Decision, Outcome

from .human_in_the_loop import clerk, gate, outcome, responses, session


def supervisor(model: Model, store: Path) -> Agent:
    # `as_tool()` carries the clerk's interrupt upward, and its paused turn into this session.
    worker = clerk(model, interventions=[gate()]).as_tool(description=prompts.CLERK_DESCRIPTION)
    return Agent(
        model,
        name="supervisor",
        system_prompt=prompts.SUPERVISOR,
        tools=[worker],
        session_manager=session(store),
        callback_handler=None,
    )


async def start(model: Model, task: str, store: Path) -> Outcome:
    return outcome(await supervisor(model, store).invoke_async(task))


async def resume(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    return outcome(await supervisor(model, store).invoke_async(responses(decisions)))
