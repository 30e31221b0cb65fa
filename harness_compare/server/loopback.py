"""The loopback server. Everything that a harness does to the outside world crosses it."""

import asyncio
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial

import pydantic_core
from aiohttp import web

from harness_compare.results import events
from harness_compare.server.faults import HttpError, ModelCall, Relayed
from harness_compare.server.sending import error_response, send_error, send_reply
from harness_compare.server.session import Session
from harness_compare.server.side_routes import SIDE_ROUTES
from harness_compare.server.side_routes.route import SideRequest, SideRoute
from harness_compare.server.wires import WIRES
from harness_compare.server.wires.wire import Body, Wire, refusal, validate
from harness_compare.server.wires.writer import Asked
from shared.llm.conversation import BadRequest, compact_json

HOST = "127.0.0.1"
MAX_REQUEST_BYTES = 16 * 2**20
_BACKLOG = 2048


class Server:
    connections: web.Server

    def __init__(self) -> None:
        self.url = ""
        self._sessions: dict[str, Session] = {}
        self._keys: dict[web.RequestHandler, str] = {}

    @contextmanager
    def open(self, session: Session, *, at_root: bool = False) -> Iterator[str]:
        """Serve a session, and give its root URL."""
        key = "" if at_root else secrets.token_hex(8)
        self._sessions[key] = session
        try:
            yield f"{self.url}/{key}".rstrip("/")
        finally:
            del self._sessions[key]
            if session.warehouse:
                session.warehouse.stop()

    @asynccontextmanager
    async def also_on(self, listener: socket.socket, url: str) -> AsyncIterator[None]:
        """Serve the session of that URL at the root of a listener that only its agent can reach."""
        made = []

        def connect() -> web.RequestHandler:
            made.append(connection := self.connections())
            self._keys[connection] = url.rpartition("/")[2]
            return connection

        listening = await asyncio.get_running_loop().create_server(connect, sock=listener)
        try:
            yield
        finally:
            listening.close()
            for connection in made:
                del self._keys[connection]
                connection.force_close()

    def _session(self, request: web.Request) -> Session:
        key = self._keys.get(request.protocol) or request.match_info.get("session", "")
        if session := self._sessions.get(key):
            return session
        raise web.HTTPNotFound(text="no run is served at this address")

    async def _model_call(
        self, wire: Wire, path_streams: bool | None, request: web.Request
    ) -> web.StreamResponse:
        session = self._session(request)
        number = next(session.numbers)
        seen = events.Request(
            call=number,
            wire=wire.name,
            bytes=request.content_length or 0,
            streamed=bool(path_streams),
        )
        outcome, raw = events.Response(call=number), b""
        try:
            raw = await _read(request)
            seen.bytes = len(raw)
            body = _json_object(raw)
            if path_streams is None and body.get("stream"):
                seen.streamed = True
            whole = wire.recall(body, session.stored)
            conversation = wire.parse(whole)
        except BadRequest as error:
            seen.unparsed = raw.decode(errors="replace")
            response = send_error(wire, refusal(error), outcome)
            session.record(seen)
            session.record(outcome)
            return response
        seen.role, seen.subtask = asker = session.identify(conversation, session.secret)
        model = request.match_info.get("model") or body["model"]
        seen.model, seen.body = model, raw.decode()
        if whole is not body:
            seen.whole_body = compact_json(whole)
        session.record(seen)
        call = ModelCall(
            number, asker, conversation, session.secret, wire.name, seen.streamed, model
        )
        try:
            answer = await session.answer(call, partial(wire.check, whole, conversation))
            if isinstance(answer, Relayed):
                return await answer.send(
                    request, body, outcome, partial(session.stored.keep, whole)
                )
            if isinstance(answer, HttpError):
                return send_error(wire, answer, outcome)
            if session.reasons and wire.reasoning:
                outcome.thought = wire.reasoning.think(whole, model)
            asked = Asked(
                whole, model, seen.streamed, conversation, session.stored, outcome.thought
            )
            return await send_reply(request, wire.writer(asked), answer, outcome)
        finally:
            session.record(outcome)

    async def _side_call(self, route: SideRoute, request: web.Request) -> web.Response:
        session = self._session(request)
        session.record(events.SideCall(path=_path_in_session(request)))
        try:
            body = _json_object(await _read(request)) if route.method == "POST" else {}
            name = request.match_info.get("name", "")
            answer = route.answer(SideRequest(body, name, request.headers, session.stored))
        except BadRequest as error:
            return error_response(route.wire, refusal(error))
        return web.Response(body=pydantic_core.to_json(answer), content_type="application/json")

    async def _report(self, request: web.Request) -> web.Response:
        session = self._session(request)
        if session.on_report is None:
            raise web.HTTPNotFound(text="this server records no events")
        try:
            fields = _json_object(await _read(request))
            kind = events.KINDS.get(str(fields.get("kind")), events.Event)
            if not issubclass(kind, events.Reported):
                raise BadRequest(f"not an event of an agent: {fields.get('kind')!r}")
            event = validate(kind, fields, strict=False)
        except BadRequest as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        return web.json_response(await session.on_report(event))

    async def _traces(self, request: web.Request) -> web.Response:
        # Protobuf is slow to import, and most runs have no spans.
        from harness_compare.server.otlp import read_spans

        session = self._session(request)
        try:
            payload = await _read(request)
            session.record(events.Spans(spans=read_spans(payload)))
        except BadRequest as error:
            raise web.HTTPBadRequest(text=str(error)) from error
        if session.on_traces:
            session.on_traces(payload)
        return web.Response(content_type="application/x-protobuf")

    async def _mcp(self, request: web.Request) -> web.StreamResponse:
        # The MCP SDK is slow to import, and most runs do without it.
        from harness_compare.server.warehouse import Warehouse

        session = self._session(request)
        if session.on_report is None:
            raise web.HTTPNotFound(text="this server records no events")
        session.warehouse = session.warehouse or Warehouse(session.on_report)
        return await session.warehouse.handle(request)

    async def _unserved(self, request: web.Request) -> web.Response:
        path = _path_in_session(request)
        self._session(request).record(events.Unserved(method=request.method, path=path))
        served = ", ".join(route for wire in WIRES.values() for route in wire.routes)
        message = f"{request.method} {path} is not served; POST to {served}"
        # Bedrock's clients look for the message at the top, and the others inside `error`.
        return web.json_response({"error": {"message": message}, "message": message}, status=404)

    def application(self) -> web.Application:
        app = web.Application(client_max_size=MAX_REQUEST_BYTES)
        for root in ("/{session:[0-9a-f]+}", ""):
            for wire in WIRES.values():
                for path, streams in wire.routes.items():
                    app.router.add_post(root + path, partial(self._model_call, wire, streams))
            app.router.add_post(f"{root}/events", self._report)
            app.router.add_post(f"{root}/v1/traces", self._traces)
            app.router.add_route("*", root + "/mcp{slash:/?}", self._mcp)
            for side in SIDE_ROUTES:
                app.router.add_route(side.method, root + side.path, partial(self._side_call, side))
            app.router.add_route("*", root + "/{api:v1[a-z]*|model}/{rest:.*}", self._unserved)
        return app


@asynccontextmanager
async def serving(port: int = 0, routes: Iterable[web.RouteDef] = ()) -> AsyncIterator[Server]:
    server = Server()
    # Killed clients leave half-sent requests, which aiohttp would log with a traceback.
    quiet = logging.Logger("loopback", logging.CRITICAL)
    (application := server.application()).add_routes(routes)
    runner = web.AppRunner(
        application,
        access_log=None,
        logger=quiet,
        handler_cancellation=True,
        shutdown_timeout=0.01,
    )
    await runner.setup()
    assert runner.server
    server.connections = runner.server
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


def _path_in_session(request: web.Request) -> str:
    key = request.match_info.get("session")
    return request.path.removeprefix(f"/{key}") if key else request.path
