"""Sends an answer to the client, and notes what really went out."""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import HttpVersion11, web
from pydantic_core import to_json

from harness_compare.results.events import Response
from harness_compare.server.chunks import (
    Chunk,
    Drop,
    Finish,
    Garbage,
    Transcript,
    chunks_of,
    in_halves,
)
from harness_compare.server.faults import Chunked, Dropped, HttpError, Unfinished, chunked
from harness_compare.server.wires.wire import Wire
from harness_compare.server.wires.writer import Sent, Writer
from shared.llm.conversation import Reply

_JSON = "application/json"
_Content = Reply | Dropped | Unfinished | Chunked


def error_response(wire: Wire, error: HttpError) -> web.Response:
    body, headers = wire.error(error)
    return web.json_response(body, status=error.status, headers=headers)


def send_error(wire: Wire, error: HttpError, outcome: Response) -> web.Response:
    outcome.status, outcome.error = error.status, error.message
    outcome.refused = error.message if error.refusal else None
    return error_response(wire, error)


async def send_reply(
    request: web.BaseRequest, writer: Writer, answer: _Content, outcome: Response
) -> web.StreamResponse:
    if isinstance(answer, Reply) and request.transport and not request.transport.is_closing():
        return _at_once(request, writer, answer, outcome)
    send = _stream if writer.asked.streamed else _gather
    response = web.StreamResponse()
    with suppress(ConnectionError):
        async with _chunks(answer) as chunks:
            await send(request, response, writer, chunks, outcome)
    if outcome.dropped and request.transport:
        request.transport.close()
    return response


def _at_once(
    request: web.BaseRequest, writer: Writer, reply: Reply, outcome: Response
) -> web.Response:
    """With nothing to wait for between its events, a stream too goes out in one write."""
    sent = writer.sent(reply, finished=True)
    if not writer.asked.streamed:
        response = web.Response(body=to_json(writer.plain(sent)), content_type=_JSON)
    else:
        response = web.Response(body=writer.stream(reply, sent), content_type=writer.STREAM_TYPE)
        if request.version >= HttpVersion11:
            response.enable_chunked_encoding()
    _note(sent, outcome)
    return response


@asynccontextmanager
async def _chunks(answer: _Content) -> AsyncIterator[AsyncIterator[Chunk]]:
    match answer:
        case Reply():
            answer = chunked(chunks_of(answer))
        case Dropped():
            answer = chunked([*in_halves(answer.reply)[0], Drop()])
        case Unfinished():
            answer = chunked(in_halves(answer.reply)[0])
    try:
        yield answer.chunks
    finally:
        if isinstance(answer.chunks, AsyncGenerator):
            await answer.chunks.aclose()


async def _stream(
    request: web.BaseRequest,
    response: web.StreamResponse,
    writer: Writer,
    chunks: AsyncIterator[Chunk],
    outcome: Response,
) -> None:
    transcript = Transcript()
    response.content_type = writer.STREAM_TYPE
    await response.prepare(request)
    try:
        await response.write(writer.opening())
        async for chunk in chunks:
            await response.write(_encoded(writer, chunk, transcript))
            transcript.add(chunk)
            if transcript.end:
                break
    finally:
        _note_transcript(writer, transcript, outcome)


def _encoded(writer: Writer, chunk: Chunk, so_far: Transcript) -> bytes:
    match chunk:
        case Drop():
            return b""
        case Garbage():
            return writer.garbage()
        case Finish():
            return writer.finish(writer.sent(so_far.reply._replace(cut=chunk.cut), finished=True))
    return writer.piece(chunk)


async def _gather(
    request: web.BaseRequest,
    response: web.StreamResponse,
    writer: Writer,
    chunks: AsyncIterator[Chunk],
    outcome: Response,
) -> None:
    transcript = Transcript()
    async for chunk in chunks:
        transcript.add(chunk)
        if transcript.end:
            break
    response.content_type = _JSON
    await response.prepare(request)
    payload = to_json(writer.plain(_note_transcript(writer, transcript, outcome)))
    # Without its closing brace, the body holds all that is noted and still cannot be parsed.
    await response.write(payload[:-1] if outcome.dropped or outcome.garbled else payload)


def _note_transcript(writer: Writer, transcript: Transcript, outcome: Response) -> Sent:
    sent = writer.sent(transcript.reply, finished=isinstance(transcript.end, Finish))
    _note(sent, outcome)
    outcome.dropped = isinstance(transcript.end, Drop)
    outcome.unfinished, outcome.garbled = transcript.end is None, transcript.garbled
    return sent


def _note(sent: Sent, outcome: Response) -> None:
    outcome.status, outcome.text, outcome.tool_calls = 200, sent.reply.text, sent.reply.tool_calls
    if sent.finish_reason:
        outcome.finish_reason, outcome.usage = sent.finish_reason, sent.usage
        if sent.reply.cut:
            outcome.cut = True
