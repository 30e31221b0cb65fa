"""Requests a second from the fake LLM and from llmock, with 64 connections at once."""

import asyncio
import json
import multiprocessing
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from harness_compare.agents.ports import reserved_port
from harness_compare.agents.services import answers
from harness_compare.cli.stopping import run_stoppable
from harness_compare.runner.recording import Recording
from harness_compare.server.loopback import HOST, serving
from harness_compare.server.session import Session
from shared import prompts
from shared.llm import markers

CONNECTIONS = 64
SECONDS = 0.5
_SECRET = "benchmark"
_SYSTEM, _USER = prompts.WORKER, f"Look into aspect {markers.make('subtask', 1, _SECRET)}."
_ASKED = {"role": "user", "content": _USER}


class Api(NamedTuple):
    path: str
    body: dict[str, Any]
    llmock_prefix: str | None
    """None if llmock lacks it."""
    streaming_path: str | None = None

    def request(self, url: str, streamed: bool) -> bytes:
        address = urlsplit(url)
        path = (streamed and self.streaming_path) or self.path
        body = json.dumps(self.body | ({"stream": streamed} if "model" in self.body else {}))
        head = f"POST {address.path}{path} HTTP/1.1\r\nHost: {address.netloc}\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        return f"{head}\r\n{body}".encode()


APIS = {
    "openai-chat": Api(
        "/v1/chat/completions",
        {"model": "fake-model", "messages": [{"role": "system", "content": _SYSTEM}, _ASKED]},
        "",
    ),
    "openai-responses": Api(
        "/v1/responses", {"model": "fake-model", "instructions": _SYSTEM, "input": [_ASKED]}, ""
    ),
    "anthropic-messages": Api(
        "/v1/messages",
        {"model": "fake-model", "max_tokens": 1024, "system": _SYSTEM, "messages": [_ASKED]},
        "/anthropic",
    ),
    "gemini": Api(
        "/v1beta/models/fake-model:generateContent",
        {
            "systemInstruction": {"parts": [{"text": _SYSTEM}]},
            "contents": [{"role": "user", "parts": [{"text": _USER}]}],
        },
        "/gemini",
        "/v1beta/models/fake-model:streamGenerateContent?alt=sse",
    ),
    "bedrock-converse": Api(
        "/model/fake-model/converse",
        {
            "system": [{"text": _SYSTEM}],
            "messages": [{"role": "user", "content": [{"text": _USER}]}],
        },
        None,
        "/model/fake-model/converse-stream",
    ),
}


def _serve(announce: Connection) -> None:
    async def serve() -> None:
        recording = Recording()
        async with serving() as server:
            with server.open(Session(partial(recording.add, ""), secret=_SECRET)) as url:
                announce.send(url)
                await asyncio.Future()

    run_stoppable(serve())


@contextmanager
def fake() -> Iterator[str]:
    """As in a run: each call is parsed, answered and recorded in memory."""
    ours, theirs = multiprocessing.Pipe()
    server = multiprocessing.get_context("spawn").Process(target=_serve, args=(theirs,))
    server.start()
    try:
        yield ours.recv()
    finally:
        server.kill()


@contextmanager
def llmock(python: Path) -> Iterator[str]:
    with reserved_port() as port:
        options = ["--host", HOST, "--port", str(port), "--log-level", "error"]
        command = [str(python.with_name("llmock")), "serve", *options]
        with subprocess.Popen(command, env={}, stdout=subprocess.DEVNULL) as server:
            try:
                url = f"http://{HOST}:{port}"
                while server.poll() is None and not asyncio.run(answers(f"{url}/health")):
                    time.sleep(0.1)
                yield url
            finally:
                server.kill()


def requests_a_second(api: Api, url: str, streamed: bool) -> float:
    address, request = urlsplit(url), api.request(url, streamed)

    async def keep_asking(until: float) -> int:
        # On raw streams, so that the client is not what limits the rate.
        reader, writer = await asyncio.open_connection(address.hostname, address.port)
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
