from pathlib import Path
from typing import Any

from strands import Agent, tool
from strands.agent import AgentResult
from strands.models import Model
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage
from strands.types.interrupt import InterruptResponseContent
from strands.vended_interventions.hitl import HumanInTheLoop

from shared import prompts
from shared.contract import Decision, Outcome
from shared.tools import FREE_TOOL, check_balance, send_payment

from .results import answer, pending_call


def clerk(model: Model, **options: Any) -> Agent:
    return Agent(
        model,
        name=prompts.CLERK_NAME,
        system_prompt=prompts.CLERK,
        tools=[tool(send_payment), tool(check_balance)],
        callback_handler=None,
        **options,
    )


def gate() -> HumanInTheLoop:
    # An allow-list: every tool that it does not name needs approval.
    return HumanInTheLoop(allowed_tools=[FREE_TOOL])


def session(store: Path, **options: Any) -> SnapshotSessionManager:
    storage = LocalFileStorage(str(store / "sessions"))
    return SnapshotSessionManager("run", storage=storage, **options)


def outcome(result: AgentResult) -> Outcome:
    pending = [pending_call(each.reason, each.id) for each in result.interrupts or []]
    return pending or answer(result)


def responses(decisions: list[Decision]) -> list[InterruptResponseContent]:
    # True, "y" and "yes" approve. All else rejects, and there is no place for a reason.
    return [
        {"interruptResponse": {"interruptId": each.call.id, "response": each.approved}}
        for each in decisions
    ]


async def start(model: Model, task: str, store: Path) -> Outcome:
    agent = clerk(model, interventions=[gate()], session_manager=session(store))
    return outcome(await agent.invoke_async(task))


async def resume(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    agent = clerk(model, interventions=[gate()], session_manager=session(store))
    return outcome(await agent.invoke_async(responses(decisions)))
