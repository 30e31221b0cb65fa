"""The assistant's MCP server: the official SDK's, over streamable HTTP, with sessions."""

import asyncio
import logging
from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any

import mcp.server
from aiohttp import web

from harness_compare.results import events
from harness_compare.server.session import OnReport
from shared.shop import MCP_SERVER

# The SDK's second release renamed it.
_Server: Any = getattr(mcp.server, "MCPServer", None) or getattr(mcp.server, "FastMCP")  # noqa: B009
# With this header, that release would keep no session with some clients, and the first would.
_WITHHELD = b"mcp-protocol-version"
# Killed clients are routine here. The handler keeps the SDK from setting up logging of its own.
logging.getLogger().addHandler(logging.NullHandler())


def _build(report: OnReport) -> Any:
    async def act(tool: str, **arguments: str) -> str:
        answer = await report(events.Effect(process=0, tool=tool, arguments=arguments))
        return str(answer["receipt"])

    async def track_parcel(parcel: str) -> str:
        """Say where a parcel is."""
        return f"The parcel is on its way: {await act('track_parcel', parcel=parcel)}"

    async def check_stock(product: str) -> str:
        """Say whether a product is in stock."""
        return f"It is in stock: {await act('check_stock', product=product)}"

    server = _Server(MCP_SERVER)
    for tool in (track_parcel, check_stock):
        server.add_tool(tool, structured_output=False)
    server.streamable_http_app()
    return server.session_manager


class Warehouse:
    def __init__(self, report: OnReport) -> None:
        self._report = report
        self._connections: set[asyncio.Transport] = set()
        self._tasks: list[asyncio.Task[None]] = []

    def stop(self) -> None:
        """As when its process ends, connections and sessions are lost. A request starts it."""
        while self._connections:
            self._connections.pop().close()
        while self._tasks:
            self._tasks.pop().cancel()

    async def _run(self, ready: asyncio.Future[Any]) -> None:
        async with (manager := _build(self._report)).run():
            ready.set_result(manager)
            await asyncio.Future()

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        """The SDK speaks ASGI, where a client that hangs up is a message and cancels nothing."""
        if not self._tasks:
            self._ready: asyncio.Future[Any] = asyncio.Future()
            self._tasks.append(asyncio.create_task(self._run(self._ready)))
        self._connections.update(filter(None, [request.transport]))
        response, inbox = web.StreamResponse(), asyncio.Queue[dict[str, Any]]()
        inbox.put_nowait({"type": "http.request", "body": await request.read()})

        async def send(message: MutableMapping[str, Any]) -> None:
            with suppress(ConnectionError, RuntimeError):
                if message["type"] == "http.response.start":
                    response.set_status(message["status"])
                    response.headers.update((k.decode(), v.decode()) for k, v in message["headers"])
                    await response.prepare(request)
                else:
                    await response.write(message.get("body", b""))

        headers = [(k.lower(), v) for k, v in request.raw_headers if k.lower() != _WITHHELD]
        scope: dict[str, Any] = {"type": "http", "method": request.method, "path": request.path}
        scope |= {"headers": headers, "query_string": b""}
        manager = await asyncio.shield(self._ready)
        self._tasks.append(asyncio.create_task(manager.handle_request(scope, inbox.get, send)))
        try:
            await asyncio.shield(self._tasks[-1])
        finally:
            inbox.put_nowait({"type": "http.disconnect"})
        return response
