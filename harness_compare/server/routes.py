"""What is served under a session's address, and what each request adds to its record."""

import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import NamedTuple

from aiohttp import web
from pydantic_core import to_json

from harness_compare.results import events
from harness_compare.server.faults import HttpError, ModelCall, Relayed
from harness_compare.server.listening import json_object, read_body
from harness_compare.server.sending import error_response, send_error, send_reply
from harness_compare.server.session import OnReport, Session
from harness_compare.server.side_routes import SIDE_ROUTES
from harness_compare.server.side_routes.route import SideRequest, SideRoute
from harness_compare.server.wires import WIRES
from harness_compare.server.wires.wire import Wire, refusal, validate
from harness_compare.server.wires.writer import Asked
from shared.llm.conversation import BadRequest, compact_json

_PLACEHOLDER = re.compile(r"\{\w+(?::(.+))?\}")


class Visit(NamedTuple):
    request: web.BaseRequest
    session: Session
    path: str
    """Under the session's address."""
    name: str
    """What the route's placeholder matched."""


class Route(NamedTuple):
    method: str
    """Or "*" for any."""
    path: str
    """It may hold one placeholder: `{name}` for a segment's text, or `{name:PATTERN}`."""
    handle: Callable[[Visit], Awaitable[web.StreamResponse]]

    def match(self, path: str) -> str | None:
        """What the placeholder stands for, or None if this is not the route's path."""
        before, *rest = _PLACEHOLDER.split(self.path)
        if not rest:
            return "" if path == before else None
        pattern, after = rest
        found = re.fullmatch(f"{before}({pattern or '[^/]+'}){after}", path)
        return found and found[1]


async def _model_call(wire: Wire, path_streams: bool | None, visit: Visit) -> web.StreamResponse:
    request, session = visit.request, visit.session
    number, streamed, raw = next(session.numbers), bool(path_streams), None
    outcome = events.Response(call=number)
    try:
        raw = await read_body(request)
        body = json_object(raw)
        if path_streams is None:
            streamed = bool(body.get("stream"))
        whole = wire.recall(body, session.stored)
        conversation = wire.parse(whole)
    except BadRequest as error:
        session.record(
            events.Request(
                call=number,
                wire=wire.name,
                bytes=(request.content_length or 0) if raw is None else len(raw),
                streamed=streamed,
                unparsed=(raw or b"").decode(errors="replace"),
            )
        )
        response = send_error(wire, refusal(error), outcome)
        session.record(outcome)
        return response
    asker, model = session.identify(conversation, session.secret), visit.name or body["model"]
    session.record(
        events.Request(
            call=number,
            wire=wire.name,
            bytes=len(raw),
            model=model,
            streamed=streamed,
            role=asker.role,
            subtask=asker.subtask,
            body=raw.decode(),
            whole_body=None if whole is body else compact_json(whole),
        )
    )
    call = ModelCall(number, asker, conversation, session.secret, wire.name, streamed, model)
    try:
        answer = await session.answer(call, partial(wire.check, whole, conversation))
        if isinstance(answer, Relayed):
            return await answer.send(request, body, outcome, partial(session.stored.keep, whole))
        if isinstance(answer, HttpError):
            return send_error(wire, answer, outcome)
        if session.reasons and wire.reasoning:
            outcome.thought = wire.reasoning.think(whole, model)
        asked = Asked(whole, model, streamed, conversation, session.stored, outcome.thought)
        return await send_reply(request, wire.writer(asked), answer, outcome)
    finally:
        session.record(outcome)


async def _side_call(route: SideRoute, visit: Visit) -> web.Response:
    request, session = visit.request, visit.session
    session.record(events.SideCall(path=visit.path))
    try:
        body = json_object(await read_body(request)) if route.method == "POST" else {}
        answer = route.answer(SideRequest(body, visit.name, request.headers, session.stored))
    except BadRequest as error:
        return error_response(route.wire, refusal(error))
    return web.Response(body=to_json(answer), content_type="application/json")


async def _report(visit: Visit) -> web.Response:
    on_report = _report_taker(visit.session)
    try:
        fields = json_object(await read_body(visit.request))
        kind = events.KINDS.get(str(fields.get("kind")), events.Event)
        if not issubclass(kind, events.Reported):
            raise BadRequest(f"not an event of an agent: {fields.get('kind')!r}")
        event = validate(kind, fields, strict=False)
    except BadRequest as error:
        raise web.HTTPBadRequest(text=str(error)) from error
    return web.json_response(await on_report(event))


async def _traces(visit: Visit) -> web.Response:
    # Protobuf is slow to import, and most runs have no spans.
    from harness_compare.server.otlp import read_spans

    try:
        payload = await read_body(visit.request)
        visit.session.record(events.Spans(spans=read_spans(payload)))
    except BadRequest as error:
        raise web.HTTPBadRequest(text=str(error)) from error
    if visit.session.on_traces:
        visit.session.on_traces(payload)
    return web.Response(content_type="application/x-protobuf")


async def _mcp(visit: Visit) -> web.StreamResponse:
    session, on_report = visit.session, _report_taker(visit.session)
    # The MCP SDK is slow to import, and most runs do without it.
    from harness_compare.server.warehouse import Warehouse

    session.warehouse = session.warehouse or Warehouse(on_report)
    return await session.warehouse.handle(visit.request)


def _report_taker(session: Session) -> OnReport:
    if session.on_report is None:
        raise web.HTTPNotFound(text="this server records no events")
    return session.on_report


async def _unserved(visit: Visit) -> web.Response:
    method = visit.request.method
    visit.session.record(events.Unserved(method=method, path=visit.path))
    served = ", ".join(route for wire in WIRES.values() for route in wire.routes)
    message = f"{method} {visit.path} is not served; POST to {served}"
    # Bedrock's clients look for the message at the top, and the others inside `error`.
    return web.json_response({"error": {"message": message}, "message": message}, status=404)


ROUTES = [
    *(
        Route("POST", path, partial(_model_call, wire, streams))
        for wire in WIRES.values()
        for path, streams in wire.routes.items()
    ),
    Route("POST", "/events", _report),
    Route("POST", "/v1/traces", _traces),
    Route("*", "/mcp{slash:/?}", _mcp),
    *(Route(side.method, side.path, partial(_side_call, side)) for side in SIDE_ROUTES),
    Route("*", "/{under_an_api:(?:v1[a-z]*|model)/.*}", _unserved),
]
"""The first that matches answers."""
