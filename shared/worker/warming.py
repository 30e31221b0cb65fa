"""For a manifest's `preload`: has a provider's SDK build the schemas that it puts off.

Each fork would otherwise build them on its first reply. No client is made, and nothing is sent.
"""

from importlib import import_module
from typing import Any

_CALL = {"name": "tool", "arguments": "{}"}
_TOOL = {"type": "function", "name": "tool", "parameters": {}, "strict": True}


def openai_chat() -> None:
    chat = import_module("openai.types.chat")
    call = {"index": 0, "id": "1", "type": "function", "function": _CALL}
    message = {"role": "assistant", "content": "text", "tool_calls": [call]}
    choice = {"index": 0, "finish_reason": "stop", "message": message, "delta": message}
    for model in (chat.ChatCompletion, chat.ChatCompletionChunk):
        _read(model, choices=[choice], usage={"total_tokens": 1})


def openai_responses() -> None:
    done = {"id": "1", "status": "completed"}
    text = {"type": "output_text", "text": "text", "annotations": []}
    message = {**done, "type": "message", "role": "assistant", "content": [text]}
    call = {**done, **_CALL, "type": "function_call", "call_id": "1"}
    response = import_module("openai.types.responses").Response
    asked = {"instructions": "text", "tools": [_TOOL], "tool_choice": "auto"}
    _read(response, **asked, output=[message, call], usage={"total_tokens": 1})


def openai_response_events() -> None:
    events = import_module("openai.types.responses").ResponseStreamEvent
    created = {"type": "response.created", "response": {}}
    import_module("openai._models").construct_type(type_=events, value=created)


def _read(model: Any, **fields: object) -> None:
    model.construct(**fields).model_dump(warnings=False)
