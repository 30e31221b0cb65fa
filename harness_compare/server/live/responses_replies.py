"""Reads a live endpoint's reply on the Responses API."""

from typing import Any

from pydantic import BaseModel

from harness_compare.results.events import Response
from harness_compare.server.live.provider_errors import FILTERED, STOPPED_EARLY, raise_if_error
from harness_compare.server.live.provider_usage import note_usage
from harness_compare.server.live.upstream import UpstreamFailure
from harness_compare.server.wires import openai_responses
from harness_compare.server.wires.wire import Body
from shared.llm.conversation import ToolCall

PATH = openai_responses.PATH
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")


class _Event(BaseModel):
    type: str = ""
    response: Body | None = None
    item: Body | None = None
    output_index: int = 0


class _Incomplete(BaseModel):
    reason: str | None = None


class _Response(BaseModel):
    status: str | None = None
    incomplete_details: _Incomplete | None = None
    output: list[Body] | None = None
    usage: Any = None


class _Part(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    content: list[_Part]


class _Call(BaseModel):
    call_id: str
    name: str
    arguments: str


def asking_for_usage(request: Body) -> Body:
    """This API always gives token counts."""
    return request


def is_unasked(request: Body, chunk: Body) -> bool:
    return False


def read(chunks: list[Any], outcome: Response, *, streamed: bool, ended: bool) -> Body:
    """Note a reply, or a stream's events, in the outcome, and give the whole response.

    Raises ValueError if it is neither. Only its closing event ends a stream, and not `[DONE]`.
    """
    whole = _closing_response(chunks) if streamed else chunks[0]
    raise_if_error(whole)
    response = _Response.model_validate(whole)
    _check_ending(response)
    if response.output is None:
        raise ValueError("it has no output")
    messages = [_Message.model_validate(item) for item in _of("message", response.output)]
    calls = [_Call.model_validate(item) for item in _of("function_call", response.output)]
    parts = [part for message in messages for part in message.content]
    outcome.text = "".join(part.text for part in parts if part.type == "output_text")
    outcome.tool_calls = tuple(ToolCall(call.call_id, call.name, call.arguments) for call in calls)
    outcome.finish_reason, outcome.cut = response.status, response.status == "incomplete"
    note_usage(response.usage, outcome)
    return dict(whole)


def _closing_response(chunks: list[Any]) -> Body:
    done: dict[int, list[Body]] = {}
    closing = None
    for fields in chunks:
        raise_if_error(fields)
        event = _Event.model_validate(fields)
        if event.type == "response.output_item.done" and event.item:
            done.setdefault(event.output_index, []).append(event.item)
        elif event.type in _ENDINGS and event.response is not None:
            closing = {**event.response, "status": event.type.removeprefix("response.")}
    if closing is not None:
        # A closing event need not repeat the items.
        items = [item for place in sorted(done) for item in done[place]]
        return {**closing, "output": closing.get("output") or items}
    if any(fields.get("type", "").startswith("response.") for fields in chunks):
        raise UpstreamFailure(STOPPED_EARLY)
    raise ValueError("it has no event of this API")


def _check_ending(response: _Response) -> None:
    if response.status not in (None, "completed", "incomplete"):
        raise UpstreamFailure(f"the endpoint gave its response the status {response.status}")
    if response.incomplete_details and response.incomplete_details.reason == "content_filter":
        raise UpstreamFailure(FILTERED, 400)


def _of(kind: str, items: list[Body]) -> list[Body]:
    return [item for item in items if item.get("type") == kind]
