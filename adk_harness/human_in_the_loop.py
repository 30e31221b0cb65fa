from pathlib import Path

from google.adk import Agent, Event
from google.adk.apps import App
from google.adk.models import BaseLlm
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.adk.tools.function_tool import FunctionTool
from google.genai.types import FunctionResponse, Part

from shared import prompts
from shared.contract import Decision, Outcome, PendingCall
from shared.tools import check_balance, send_payment

from .events import answer, make_runner, send

CONFIRMATION = "adk_request_confirmation"


def build(model: BaseLlm) -> Agent:
    return Agent(
        name=prompts.CLERK_NAME,
        model=model,
        instruction=prompts.CLERK,
        tools=[FunctionTool(send_payment, require_confirmation=True), check_balance],
    )


def outcome(events: list[Event]) -> Outcome:
    # A pause is a call of ADK's own, which wraps the gated call and has another id.
    pending = [
        PendingCall(call.id, original["name"], original["args"])
        for event in events
        for call in event.get_function_calls()
        if call.name == CONFIRMATION and call.id and call.args
        for original in [call.args["originalFunctionCall"]]
    ]
    return pending or answer(events)


def answers(decisions: list[Decision]) -> list[Part]:
    parts = []
    for decision in decisions:
        response = {"confirmed": decision.approved, "payload": {"reason": decision.reason}}
        reply = FunctionResponse(id=decision.call.id, name=CONFIRMATION, response=response)
        parts.append(Part(function_response=reply))
    return parts


async def advance(agent: Agent, step: list[Part], store: Path) -> Outcome:
    sessions = SqliteSessionService(str(store / "sessions.db"))
    runner = make_runner(App(name="payments", root_agent=agent), sessions)
    return outcome(await send(runner, step))


async def start(model: BaseLlm, task: str, store: Path) -> Outcome:
    return await advance(build(model), [Part(text=task)], store)


async def resume(model: BaseLlm, store: Path, decisions: list[Decision]) -> Outcome:
    return await advance(build(model), answers(decisions), store)
