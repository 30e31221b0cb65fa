"""Reads a live endpoint's Chat Completions reply, in the dialects that providers speak."""

from typing import Any

from pydantic import BaseModel

from harness_compare.results.events import Response
from harness_compare.server.live.provider_errors import FILTERED, STOPPED_EARLY, raise_if_error
from harness_compare.server.live.provider_usage import note_usage
from harness_compare.server.live.upstream import UpstreamFailure
from harness_compare.server.wires import openai_chat
from harness_compare.server.wires.wire import Body
from shared.llm.conversation import ToolCall

PATH = openai_chat.PATH


class _Function(BaseModel):
    name: str | None = None
    arguments: str | None = None


class _CallPiece(BaseModel):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None


class _Part(BaseModel):
    text: str = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    tool_calls: list[_CallPiece] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content)
        return self.content or ""


class _Choice(BaseModel):
    index: int | None = None
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Chunk(BaseModel):
    choices: list[_Choice] | None = None
    usage: Any = None


def asking_for_usage(request: Body) -> Body:
    """A stream has token counts only on request."""
    if not request.get("stream"):
        return request
    options = {**(request.get("stream_options") or {}), "include_usage": True}
    return {**request, "stream_options": options}


def is_unasked(request: Body, chunk: Body) -> bool:
    """Whether the chunk is there only because of `asking_for_usage`."""
    asked = (request.get("stream_options") or {}).get("include_usage")
    return bool(not asked and chunk.get("usage") and not chunk.get("choices"))


def read(chunks: list[Any], outcome: Response, *, streamed: bool, ended: bool) -> None:
    """Note a reply, or a stream's chunks, in the outcome. Raises ValueError if it is neither."""
    messages, finish, counts = [], None, None
    for fields in chunks:
        raise_if_error(fields)
        chunk = _Chunk.model_validate(fields)
        if choice := next((each for each in chunk.choices or [] if not each.index), None):
            raise_if_error({"error": choice.error})
            finish = choice.finish_reason or finish
            if message := choice.delta if streamed else choice.message:
                messages.append(message)
                if message.text or message.tool_calls:
                    # Counts that came earlier do not cover this piece.
                    counts = None
        counts = chunk.usage or counts
    if finish == "error":
        raise UpstreamFailure("the endpoint ended its reply with an error, and gave no message")
    if finish == "content_filter":
        raise UpstreamFailure(FILTERED, 400)
    if not messages:
        raise ValueError("it has no message")
    if not (finish or ended):
        raise UpstreamFailure(STOPPED_EARLY)
    pieces = [piece for message in messages for piece in message.tool_calls or []]
    outcome.text, outcome.cut = "".join(each.text for each in messages), finish == "length"
    outcome.tool_calls = _joined(pieces) if streamed else tuple(map(_tool_call, pieces))
    outcome.finish_reason = finish
    note_usage(counts, outcome)


def _tool_call(piece: _CallPiece) -> ToolCall:
    function = piece.function or _Function()
    return ToolCall(piece.id or "", function.name or "", function.arguments or "")


def _joined(pieces: list[_CallPiece]) -> tuple[ToolCall, ...]:
    """Some providers give no index, or the same to every call, so the id and name count too."""
    calls: list[ToolCall] = []
    latest: dict[int | None, int] = {}
    for piece in pieces:
        more, place = _tool_call(piece), latest.get(piece.index)
        if piece.index is None and more.id:
            place = next((at for at, call in enumerate(calls) if call.id == more.id), None)
        if place is None or _begins_another(calls[place], more, piece.index):
            place = len(calls)
            calls.append(more)
        else:
            call = calls[place]
            name = call.name if more.name == call.name else call.name + more.name
            calls[place] = ToolCall(call.id or more.id, name, call.arguments + more.arguments)
        latest[piece.index] = latest[None] = place
    return tuple(calls)


def _begins_another(call: ToolCall, more: ToolCall, index: int | None) -> bool:
    if not (call.name and more.name):
        return False
    return call.id != more.id if more.id else index is None
