"""Splits a body of server-sent events."""

import re
from typing import NamedTuple


class StreamEvent(NamedTuple):
    text: str
    """Ready to be sent on."""
    data: str


def split(body: str) -> list[StreamEvent]:
    # Not `splitlines`, which also breaks at characters that JSON strings may hold.
    blocks = re.split(r"\n{2,}", re.sub(r"\r\n?", "\n", body).strip("\n"))
    return [StreamEvent(f"{block}\n\n", _data(block)) for block in blocks if block]


def _data(block: str) -> str:
    return "\n".join(re.findall(r"^data: ?(.*)", block, re.MULTILINE))
