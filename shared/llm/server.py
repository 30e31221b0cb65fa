"""The loopback server. Everything that a harness does to the outside world crosses it."""

import logging
import secrets
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import Any

import pydantic_core
from aiohttp import web

from shared.llm import roles
from shared.llm.conversation import BadRequest, Conversation, check_tool_calls, estimate_usage
from shared.llm.faults import Answer, Dropped, HttpError
from shared.llm.responder import respond_to, stock_reply
from shared.llm.session import ModelCall, Session
from shared.llm.wire import Body, Wire
from shared.llm.wires import WIRES

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 16 * 2**20
_BACKLOG = 2048


class Server:
    def __init__(self) -> None:
        self.url = ""
        self._sessions: dict[str, Session] = {}

    @contextmanager
    def open(self, session: Session, *, at_root: bool = False) -> Iterator[str]:
        """Serve a session, and give its root URL."""
        key = "" if at_root else secrets.token_hex(8)
        self._sessions[key] = session
        try:
            yield f"{self.url}/{key}".rstrip("/")
        finally:
            del self._sessions[key]

    def _session(self, request: web.Request) -> Session:
        if session := self._sessions.get(request.match_info.get("session", "")):
            return session
        raise web.HTTPNotFound(text="no run is served at this address")

    async def _model_call(self, wire: Wire, request: web.Request) -> web.StreamResponse:
        session = self._session(request)
        number = next(session.numbers)
        record = partial(session.record, "request", call=number, wire=wire.NAME)
        raw = b""
        try:
            raw = await _read(request)
            body = _json_object(raw)
            conversation = wire.parse(body)
        except BadRequest as refusal:
            size = len(raw) or request.content_length or 0
            record(bytes=size, role="other", subtask=None, unparsed=raw.decode(errors="replace"))
            session.record("reply", call=number, status=400, refused=str(refusal))
            return _error(wire, HttpError(400, str(refusal)))
        role, subtask = asker = roles.identify(conversation, session.secret)
        record(bytes=len(raw), model=body["model"], role=role, subtask=subtask, body=raw.decode())
        # A status of null stays when the client hangs up before it is answered.
        outcome: dict[str, Any] = {"status": None}
        try:
            if session.upstream:
                return await session.upstream(request, body, outcome)
            try:
                check_tool_calls(conversation)
                if session.open_to_all and role == "other":
                    answer: Answer = stock_reply(conversation, session.secret)
                else:
                    answer = respond_to(asker, conversation, session.secret)
            except BadRequest as refusal:
                answer = HttpError(400, str(refusal))
                outcome["refused"] = str(refusal)
            answer = await session.intercept(ModelCall(number, role, subtask, conversation), answer)
            return await _send(request, wire, body, conversation, answer, outcome)
        finally:
            session.record("reply", call=number, **outcome)

    async def _event(self, request: web.Request) -> web.Response:
        session = self._session(request)
        if session.on_event is None:
            raise web.HTTPNotFound(text="this server records no events")
        try:
            event = _json_object(await _read(request))
            return web.json_response(await session.on_event(str(event.pop("kind", "")), event))
        except BadRequest as refusal:
            raise web.HTTPBadRequest(text=str(refusal)) from refusal

    async def _traces(self, request: web.Request) -> web.Response:
        # Protobuf is slow to import, and most runs have no spans.
        from shared.llm.otlp import read_spans

        session = self._session(request)
        try:
            payload = await _read(request)
            session.record("spans", spans=read_spans(payload))
        except BadRequest as refusal:
            raise web.HTTPBadRequest(text=str(refusal)) from refusal
        if session.on_traces:
            session.on_traces(payload)
        return web.Response(content_type="application/x-protobuf")

    async def _unserved(self, request: web.Request) -> web.Response:
        path = f"/v1/{request.match_info['path']}"
        self._session(request).record("unserved", method=request.method, path=path)
        served = " and ".join(f"/v1/{wire.PATH}" for wire in WIRES.values())
        message = f"{request.method} {path} is not served; POST to {served}"
        return web.json_response({"error": {"message": message}}, status=404)

    def application(self) -> web.Application:
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        for root in ("/{session:[0-9a-f]+}", ""):
            for wire in WIRES.values():
                app.router.add_post(f"{root}/v1/{wire.PATH}", partial(self._model_call, wire))
            app.router.add_post(f"{root}/events", self._event)
            app.router.add_post(f"{root}/v1/traces", self._traces)
            app.router.add_route("*", root + "/v1/{path:.*}", self._unserved)
        return app


@asynccontextmanager
async def serving(port: int = 0) -> AsyncIterator[Server]:
    server = Server()
    # Killed clients leave half-sent requests, which aiohttp would log with a traceback.
    quiet = logging.Logger("loopback", logging.CRITICAL)
    runner = web.AppRunner(
        server.application(),
        access_log=None,
        logger=quiet,
        handler_cancellation=True,
        shutdown_timeout=0.01,
    )
    await runner.setup()
    try:
        await web.TCPSite(runner, HOST, port, backlog=_BACKLOG).start()
        server.url = f"http://{HOST}:{runner.addresses[0][1]}"
        yield server
    finally:
        await runner.cleanup()


async def _read(request: web.Request) -> bytes:
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge as error:
        raise BadRequest(f"the request is over {MAX_REQUEST_BYTES // 2**20} MB") from error
    except web.RequestPayloadError as error:
        raise BadRequest("the body cannot be decoded as its headers say") from error


def _json_object(raw: bytes) -> Body:
    try:
        body = pydantic_core.from_json(raw, allow_inf_nan=False)
    except ValueError as error:
        raise BadRequest(f"the body is not JSON: {error}") from error
    if not isinstance(body, dict):
        raise BadRequest("the body is not a JSON object")
    return body


def _error(wire: Wire, error: HttpError) -> web.Response:
    headers = {} if error.retry_after is None else {"Retry-After": str(error.retry_after)}
    body = wire.error(error.status, error.message)
    return web.json_response(body, status=error.status, headers=headers)


async def _send(
    request: web.Request,
    wire: Wire,
    body: Body,
    conversation: Conversation,
    answer: Answer,
    outcome: dict[str, Any],
) -> web.StreamResponse:
    if isinstance(answer, HttpError):
        outcome.update(status=answer.status, error=answer.message)
        return _error(wire, answer)
    reply = answer.reply if isinstance(answer, Dropped) else answer
    usage = estimate_usage(conversation, reply)
    if body.get("stream"):
        content_type = "text/event-stream"
        pieces = [event.encode() for event in wire.stream(body, reply, usage)]
        first_half = b"".join(pieces[: len(pieces) // 2])
        payload = b"".join(pieces)
    else:
        content_type = "application/json"
        payload = pydantic_core.to_json(wire.plain(body, reply, usage))
        first_half = payload[: len(payload) // 2]
    outcome.update(status=200, text=reply.text, tool_calls=list(map(vars, reply.tool_calls)))
    if not isinstance(answer, Dropped):
        outcome.update(cut=reply.cut, usage=vars(usage))
        return web.Response(body=payload, content_type=content_type)
    outcome["dropped"] = True
    response = web.StreamResponse(headers={"Content-Type": content_type})
    await response.prepare(request)
    await response.write(first_half)
    if request.transport:
        request.transport.close()
    return response
