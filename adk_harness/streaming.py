from typing import Any

from google.adk import Event, Runner
from google.adk.agents.run_config import RunConfig, StreamingMode  # type: ignore[attr-defined]
from google.genai.types import Part

from shared.contract import Replacements

from .events import send


async def send_streamed(runner: Runner, parts: list[Part] | None, **options: Any) -> list[Event]:
    config = options.pop("run_config", None) or RunConfig()
    config.streaming_mode = StreamingMode.SSE
    events = await send(runner, parts, run_config=config, **options)
    # Partial events are for display. A last one repeats the whole reply, and its usage.
    return [event for event in events if not event.partial]


STREAMED: Replacements = {"events.send": send_streamed}
