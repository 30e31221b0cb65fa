"""Answers model calls from a live endpoint, and notes what it served.

A harness gets a whole reply or an HTTP error, so half a reply is never judged as the model's.
"""

from dataclasses import dataclass
from typing import Any, Protocol

from aiohttp import web
from pydantic_core import from_json

from harness_compare.results.events import Response
from harness_compare.server.faults import HttpError, Keep, ModelCall, Relayed
from harness_compare.server.live import (
    chat_replies,
    event_stream,
    provider_errors,
    responses_replies,
)
from harness_compare.server.live.upstream import Received, Upstream, UpstreamFailure
from harness_compare.server.sending import error_response
from harness_compare.server.wires import openai_chat
from harness_compare.server.wires.wire import Body

_END_OF_STREAM = "[DONE]"


class Reader(Protocol):
    """What the relay must know of an API. Met by `chat_replies` and `responses_replies`."""

    PATH: str

    def asking_for_usage(self, request: Body) -> Body: ...

    def is_unasked(self, request: Body, chunk: Body) -> bool: ...

    def read(
        self, chunks: list[Any], outcome: Response, *, streamed: bool, ended: bool
    ) -> Body | None:
        """Gives the response, if a later request can refer to it."""


_READERS: list[Reader] = [chat_replies, responses_replies]


@dataclass
class LiveModel:
    upstream: Upstream
    model: str
    max_calls: int
    calls: int = 0

    def __call__(self, call: ModelCall) -> Relayed:
        return Relayed(self._relay)

    async def _relay(
        self, request: web.BaseRequest, body: Body, outcome: Response, keep: Keep
    ) -> web.Response:
        reader = next((each for each in _READERS if request.path.endswith(each.PATH)), None)
        if reader is None:
            return _refuse(outcome, "this API is not relayed to a live endpoint")
        if self.calls >= self.max_calls:
            why = f"the cap of {self.max_calls} live calls is used up (--max-calls)"
            return _refuse(outcome, why)
        self.calls += 1
        received = None
        try:
            received = await self.upstream.post(reader.PATH, reader.asking_for_usage(body))
            if received.status == 200:
                response = self._pass_reply(reader, body, received.text, outcome, keep)
            else:
                response = self._pass_error(received, outcome)
        except UpstreamFailure as failure:
            message = self._note_error(outcome, failure.status, str(failure))
            response = error_response(openai_chat.WIRE, HttpError(failure.status, message))
        response.headers.update(received.retry_headers if received else {})
        return response

    def _pass_reply(
        self, reader: Reader, body: Body, text: str, outcome: Response, keep: Keep
    ) -> web.Response:
        streamed = bool(body.get("stream"))
        try:
            if streamed:
                chunks, ended, passed_on = _split_stream(reader, body, text)
            else:
                chunks, ended, passed_on = [from_json(text)], True, text
            if self.upstream.redactor.finds_key_across(chunks):
                raise UpstreamFailure("the endpoint's reply spells out the key, so it was withheld")
            whole = reader.read(chunks, outcome, streamed=streamed, ended=ended)
        except ValueError as error:
            wanted = "a stream" if streamed else "a reply"
            said = provider_errors.message_in(text)
            raise UpstreamFailure(
                f"the endpoint answered 200, but not with {wanted} of {reader.PATH}: {said}"
            ) from error
        if whole:
            keep(whole)
        outcome.status = 200
        content_type = "text/event-stream" if streamed else "application/json"
        return web.Response(text=passed_on, content_type=content_type)

    def _pass_error(self, received: Received, outcome: Response) -> web.Response:
        if received.status < 400 and received.location:
            said = f"a redirect to {received.location}, which is not followed"
        else:
            said = provider_errors.message_in(received.text)
        keyless = received.status in (401, 403) and not self.upstream.has_key
        hint = " (no key was sent: name its variable with --api-key-env)" if keyless else ""
        message = f"the endpoint answered {received.status}{hint}: {said}"
        if received.status < 400:
            raise UpstreamFailure(message, 400)
        self._note_error(outcome, received.status, message)
        return web.json_response(text=received.text, status=received.status)

    def _note_error(self, outcome: Response, status: int, message: str) -> str:
        outcome.status, outcome.upstream = status, True
        outcome.error = self.upstream.redactor.message(message)
        return outcome.error


def _split_stream(reader: Reader, body: Body, text: str) -> tuple[list[Any], bool, str]:
    """Its chunks, whether it marks its end, and the events that the harness is to get."""
    if text.lstrip().startswith("{"):
        provider_errors.raise_if_error(from_json(text))
    events = event_stream.split(text)
    chunks = {
        place: from_json(event.data)
        for place, event in enumerate(events)
        if event.data.strip() not in ("", _END_OF_STREAM)
    }
    ended = any(event.data.strip() == _END_OF_STREAM for event in events)
    unasked = {
        place
        for place, chunk in chunks.items()
        if isinstance(chunk, dict) and reader.is_unasked(body, chunk)
    }
    wanted = "".join(event.text for place, event in enumerate(events) if place not in unasked)
    return list(chunks.values()), ended, wanted


def _refuse(outcome: Response, why: str) -> web.Response:
    outcome.status, outcome.refused = 400, why
    return error_response(openai_chat.WIRE, HttpError(400, why))
