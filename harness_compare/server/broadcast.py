"""Passes the events of `serve` on to its listeners, as server-sent events."""

import asyncio
import itertools
import json
import time

from aiohttp import web

from harness_compare.results import events

MAX_UNREAD_BYTES = 32 * 2**20
_KEEP_ALIVE_SECONDS = 15


class Broadcast:
    def __init__(self) -> None:
        self._listeners: dict[asyncio.Queue[bytes], int] = {}
        """Each with the bytes that it has yet to read."""
        self._numbers, self._began = itertools.count(), time.perf_counter()

    def send(self, event: events.Event) -> None:
        event.n, event.t = next(self._numbers), round(time.perf_counter() - self._began, 5)
        if not self._listeners:
            return
        data = json.dumps({"kind": event.kind, **event.model_dump(exclude={"trial"})})
        frame = f"id: {event.n}\ndata: {data}\n\n".encode()
        for unread in list(self._listeners):
            self._listeners[unread] += len(frame)
            unread.put_nowait(frame)
            # Its stream ends, so that it cannot take one with gaps for the whole.
            if self._listeners[unread] > MAX_UNREAD_BYTES:
                del self._listeners[unread]
                unread.put_nowait(b"")

    async def listen(self, request: web.BaseRequest) -> web.StreamResponse:
        response = web.StreamResponse(headers={"Cache-Control": "no-cache"})
        response.content_type = "text/event-stream"
        unread = asyncio.Queue[bytes]()
        self._listeners[unread] = 0
        try:
            await response.prepare(request)
            while frame := await self._next(unread):
                await response.write(frame)
        finally:
            self._listeners.pop(unread, None)
        return response

    async def _next(self, unread: asyncio.Queue[bytes]) -> bytes:
        try:
            frame = await asyncio.wait_for(unread.get(), _KEEP_ALIVE_SECONDS)
        except TimeoutError:
            return b":\n\n"
        if unread in self._listeners:
            self._listeners[unread] -= len(frame)
        return frame
