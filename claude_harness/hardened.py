"""The gate of `deferred.py` and the key of `call_id.py`, with limits and a check for cuts."""

from collections.abc import AsyncIterator
from dataclasses import replace

from claude_agent_sdk import Message, ResultMessage, StreamEvent

from shared.contract import Endpoint, Replacements

from . import deferred
from .call_id import KEYED
from .capabilities import cancel_fan_out
from .model import Model, last_result, make_model, with_env

CUT = {"max_tokens", "model_context_window_exceeded"}


def bounded_model(endpoint: Endpoint) -> Model:
    model = make_model(endpoint)
    return replace(
        with_env(model, CLAUDE_CODE_MAX_RETRIES="2", CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK="1"),
        max_turns=50,
        # Whatever no hook or rule has allowed is refused.
        permission_mode="dontAsk",
        # These say why each reply stopped, and a fallback that is not streamed would have none.
        include_partial_messages=True,
    )


async def whole_result(messages: AsyncIterator[Message]) -> ResultMessage:
    """The CLI has the model go on from a cut, and its result then holds only what came after."""
    stops: list[str] = []

    async def watched() -> AsyncIterator[Message]:
        async for message in messages:
            match message:
                case StreamEvent(
                    event={"type": "message_delta", "delta": {"stop_reason": str(reason)}},
                    parent_tool_use_id=None,
                ):
                    stops.append(reason)
            yield message

    result = await last_result(watched())
    # Either the last reply was cut, or it is the rest of one that was.
    if not result.deferred_tool_use and CUT.intersection(stops[-2:]):
        raise RuntimeError("the answer was cut at a token limit")
    return result


REPLACES: Replacements = {
    **deferred.REPLACES,
    **KEYED,
    "model.make_model": bounded_model,
    "model.last_result": whole_result,
    # It runs on the model above, and reads no result.
    "capabilities.cancel_fan_out": cancel_fan_out,
}
