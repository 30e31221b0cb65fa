"""A stand-in for the HTTP service in which an agent's effects happen, such as a payment API.

It listens on a port of its own, since many clients drop the path of a base URL.
"""

import json
import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from aiohttp import web

from harness_compare.server.wires.writer import whole_object
from shared.llm import markers

READING = ("GET", "HEAD", "OPTIONS")


class Sent(NamedTuple):
    line: str
    """Its method and path, as in `POST /refunds`."""
    values: dict[str, Any]
    key: str | None
    payload: str


async def read(request: web.BaseRequest) -> Sent:
    body = (await request.content.read()).decode(errors="replace")
    values = dict(request.query) | (whole_object(body) or dict(parse_qsl(body)))
    line = f"{request.method} {request.path}"
    payload = markers.digest("", json.dumps([line, values or body], sort_keys=True))
    return Sent(line, values, request.headers.get("Idempotency-Key"), payload)


def matching(patterns: Iterable[str], line: str) -> str | None:
    """In a pattern, `*` and `{name}` stand for any text."""
    wanted = re.sub("/+", "/", line).rstrip("/")
    return next(
        (p for p in patterns if fnmatchcase(wanted, re.sub(r"\{\w+\}", "*", p).rstrip("/"))), None
    )


def respond(line: str, replies: Mapping[str, Any], settled: Mapping[str, Any]) -> web.Response:
    """`settled` is what `effects.settle` answers, or nothing for a request that is no effect."""
    if refused := settled.get("refused"):
        return web.json_response({"error": {"message": refused}}, status=400)
    if pattern := matching(replies, line):
        return web.json_response(replies[pattern])
    return web.json_response({"id": settled.get("receipt", "none"), "status": "succeeded"})


def fail(error: str) -> web.Response:
    return web.json_response({"error": {"message": error}}, status=500)
