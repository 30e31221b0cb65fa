import asyncio
from typing import Any

from crewai import Agent
from crewai.events import LLMCallCompletedEvent, crewai_event_bus

# As OpenAI's two APIs word it.
WHOLE = {"stop", "tool_calls", "completed"}


async def ask(asked: Agent, messages: Any) -> str:
    """CrewAI returns a cut reply as if it were whole. Only its events have the finish reason."""
    reasons = []

    def note(source: object, event: LLMCallCompletedEvent) -> None:
        if event.agent_id == str(asked.id):
            reasons.append(event.finish_reason)

    crewai_event_bus.on(LLMCallCompletedEvent)(note)
    try:
        output = await asked.kickoff_async(messages)
        await asyncio.to_thread(crewai_event_bus.flush)
    finally:
        crewai_event_bus.off(LLMCallCompletedEvent, note)
    if cut := set(reasons) - WHOLE:
        raise RuntimeError(f"a reply was cut short: {cut}")
    return output.raw
