"""The orders that this process was given, its way to report, and whose code is whose."""

from __future__ import annotations

import json
import os
from typing import Any

ORDERS: dict[str, Any] = json.loads(os.environ["HARNESS_COMPARE_ORDERS"])
# These are for this process alone, and the agent is not to find them in its environment.
SERVES_FORKS = bool(os.environ.pop("HARNESS_COMPARE_FORKS", None))
if os.environ.pop("HARNESS_COMPARE_SEEDED", None):
    os.environ.pop("PYTHONHASHSEED", None)
_NOT_THE_USERS = (os.path.dirname(os.__file__), __file__.rpartition("/inside/")[0])


def is_package(path: str) -> bool:
    return any(folder in f"{path}/" for folder in ("/site-packages/", "/dist-packages/"))


def is_installed(path: str) -> bool:
    return is_package(path) or path.startswith((*_NOT_THE_USERS, "<frozen", "frozen", "built-in"))


def _plain(value: object) -> object:
    """The fields of a model or a dataclass. Nothing of the user's is called."""
    # An idempotency key is often one of these.
    if type(value) is bytes or type(value).__module__ in ("uuid", "decimal", "datetime"):
        return str(value)
    fields = getattr(value, "__dict__", {})
    return {k: v for k, v in fields.items() if type(v) in (str, int, float, bool)}


def report(kind: str, **fields: object) -> bytes:
    """Blocks for as long as the trial holds it. On a bare socket, which no library has patched."""
    import _socket

    try:
        body = json.dumps(fields, default=_plain, skipkeys=True).encode()
    except Exception:  # A value that we cannot read must not break its function.
        body = json.dumps({**fields, "values": {}}).encode()
    head = f"POST {ORDERS['path']}/{kind} HTTP/1.0\r\nContent-Length: {len(body)}\r\n\r\n"
    connection = _socket.socket()
    try:
        connection.settimeout(None)
        connection.connect(("127.0.0.1", ORDERS["port"]))
        connection.sendall(head.encode() + body)
        return b"".join(iter(lambda: connection.recv(4096), b"")).rpartition(b"\n")[2]
    finally:
        connection.close()
