"""HTTP on aiohttp's low-level server, for clients that may be killed at any moment."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

from aiohttp import web
from pydantic_core import from_json

from harness_compare.server.wires.wire import Body
from shared.llm.conversation import BadRequest

MAX_REQUEST_BYTES = 16 * 2**20
Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


def connections(handle: Handler) -> web.Server:
    """A client that hangs up cancels its handler."""

    async def invite_body(request: web.BaseRequest) -> web.StreamResponse:
        if request.headers.get("Expect", "").lower() == "100-continue":
            await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
        return await handle(request)

    loop = asyncio.get_running_loop()
    return web.Server(
        invite_body,
        request_factory=partial(web.BaseRequest, loop=loop, client_max_size=MAX_REQUEST_BYTES),
        handler_cancellation=True,
        access_log=None,
        # Killed clients leave half-sent requests, which aiohttp would log with a traceback.
        logger=logging.Logger("quiet", logging.CRITICAL),
    )


@asynccontextmanager
async def listening(listener: socket.socket, handle: Handler) -> AsyncIterator[None]:
    made = connections(handle)
    server = await asyncio.get_running_loop().create_server(made, sock=listener)
    try:
        yield
    finally:
        server.close()
        for connection in made.connections:
            connection.force_close()


async def read_body(request: web.BaseRequest) -> bytes:
    try:
        return await request.read()
    except web.HTTPRequestEntityTooLarge as error:
        raise BadRequest(f"the request is over {MAX_REQUEST_BYTES // 2**20} MB") from error
    except web.RequestPayloadError as error:
        raise BadRequest("the body cannot be decoded as its headers say") from error


def json_object(raw: bytes) -> Body:
    try:
        body = from_json(raw, allow_inf_nan=False)
    except ValueError as error:
        raise BadRequest(f"the body is not JSON: {error}") from error
    if not isinstance(body, dict):
        raise BadRequest("the body is not a JSON object")
    return body
