"""The loopback server. Everything that a harness does to the outside world crosses it."""

import re
import secrets
import socket
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from functools import lru_cache, partial
from urllib.parse import unquote

from aiohttp import web

from harness_compare.server.listening import connections, listening
from harness_compare.server.routes import ROUTES, Route, Visit
from harness_compare.server.session import Session

HOST = "127.0.0.1"
_BACKLOG = 2048
_KEY = re.compile("/([0-9a-f]+)(?=/)")


class Server:
    def __init__(self, routes: Sequence[Route]) -> None:
        self.url = ""
        self._sessions: dict[str, Session] = {}
        # A run asks for the same few paths again and again.
        self._find = lru_cache(partial(_find, routes))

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

    def also_on(self, listener: socket.socket, url: str) -> AbstractAsyncContextManager[None]:
        """Serve the session of that URL at the root of a listener that only its agent can reach."""
        return listening(listener, partial(self.handle, only_key=url.rpartition("/")[2]))

    async def handle(self, request: web.BaseRequest, only_key: str = "") -> web.StreamResponse:
        key, route, path, name = self._find(request.method, request.rel_url.path_safe)
        if session := self._sessions.get(only_key or key):
            return await route.handle(Visit(request, session, path, name))
        raise web.HTTPNotFound(text="no run is served at this address")


def _find(routes: Sequence[Route], method: str, address: str) -> tuple[str, Route, str, str]:
    """The session's key, the route, the path under the key, and what its placeholder matched."""
    keyed = _KEY.match(address)
    key, path = (keyed[1], address[keyed.end() :]) if keyed else ("", address)
    allowed = set()
    for route in routes:
        if (name := route.match(path)) is not None:
            if route.method in (method, "*"):
                return key, route, unquote(path), unquote(name)
            allowed.add(route.method)
    raise web.HTTPMethodNotAllowed(method, allowed) if allowed else web.HTTPNotFound()


@asynccontextmanager
async def serving(port: int = 0, more_routes: Sequence[Route] = ()) -> AsyncIterator[Server]:
    server = Server([*ROUTES, *more_routes])
    runner = web.ServerRunner(connections(server.handle), shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, HOST, port, backlog=_BACKLOG).start()
        server.url = f"http://{HOST}:{runner.addresses[0][1]}"
        yield server
    finally:
        await runner.cleanup()
