"""Requests a second from the fake LLM and from its references, with 64 connections at once."""

import asyncio
import multiprocessing
import subprocess
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from aiohttp import web

from harness_compare.agents.ports import reserved_port
from harness_compare.agents.services import answers
from harness_compare.cli.stopping import run_stoppable
from harness_compare.runner.recording import Recording
from harness_compare.server.loopback import HOST, serving
from harness_compare.server.session import Session
from maintenance.benchmark.server_requests import SECRET

CONNECTIONS = 64
SECONDS = 0.5
Serve = Callable[[Connection], Coroutine[Any, Any, None]]
"""Sends its URL, and serves for ever."""


async def fake(announce: Connection) -> None:
    """As in a run: each call is parsed, answered and recorded in memory."""
    async with serving() as server:
        with server.open(Session(partial(Recording().add, ""), secret=SECRET)) as url:
            announce.send(url)
            await asyncio.Future()


async def empty_handler(announce: Connection) -> None:
    """The most that any server on aiohttp can reach: no router, and no look at the body."""

    async def answer(request: web.BaseRequest) -> web.Response:
        await request.read()
        return web.Response(body=b"{}")

    connections = web.Server(answer, access_log=None)
    listening = await asyncio.get_running_loop().create_server(connections, HOST, 0)
    announce.send(f"http://{HOST}:{listening.sockets[0].getsockname()[1]}")
    await asyncio.Future()


def _run(serve: Serve, announce: Connection) -> None:
    run_stoppable(serve(announce))


@contextmanager
def in_a_process(serve: Serve) -> Iterator[str]:
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=_run, args=(serve, theirs))
    server.start()
    try:
        yield ours.recv()
    finally:
        server.kill()


@contextmanager
def llmock(python: Path, *, logs: bool) -> Iterator[str]:
    """By default it logs each request. That log is thrown away."""
    with reserved_port() as port:
        options = ["--host", HOST, "--port", str(port), "--log-level", "info" if logs else "error"]
        command = [str(python.with_name("llmock")), "serve", *options]
        nowhere = subprocess.DEVNULL
        with subprocess.Popen(command, env={}, stdout=nowhere, stderr=nowhere) as server:
            try:
                url = f"http://{HOST}:{port}"
                while server.poll() is None and not asyncio.run(answers(f"{url}/health")):
                    time.sleep(0.1)
                yield url
            finally:
                server.kill()


def requests_a_second(url: str, request: bytes) -> float:
    address = urlsplit(url)

    async def keep_asking(until: float) -> int:
        # On raw streams, so that the client is not what limits the rate.
        reader, writer = await asyncio.open_connection(address.hostname, address.port, limit=2**20)
        answered = 0
        while time.perf_counter() < until:
            writer.write(request)
            headers = (await reader.readuntil(b"\r\n\r\n")).lower()
            assert headers.startswith(b"http/1.1 200"), headers
            if length := headers.partition(b"content-length: ")[2]:
                await reader.readexactly(int(length.split()[0]))
            else:
                await reader.readuntil(b"\r\n0\r\n\r\n")
            answered += 1
        writer.close()
        return answered

    async def load() -> float:
        began = time.perf_counter()
        counts = await asyncio.gather(*(keep_asking(began + SECONDS) for _ in range(CONNECTIONS)))
        return sum(counts) / (time.perf_counter() - began)

    return asyncio.run(load())
