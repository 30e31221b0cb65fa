"""What the Responses API keeps between calls, and the requests that refer to it."""

import json
import zlib
from typing import Any, NamedTuple

from pydantic_core import to_json
from typing_extensions import TypedDict

from harness_compare.server.wires.wire import Body, Refused, validate

MAX_RESPONSES = 1000
MAX_BYTES = 64 * 2**20
# A runaway stores hundreds of histories this long. A shorter one is not worth the time.
_PACKED_FROM = 2**16


class _Stored(NamedTuple):
    output: list[Body]
    packed: bytes
    """As objects it would take many times the memory, and most are never asked for."""
    size: int

    def unpacked(self) -> Any:
        """The response, and every item that led to it with its output."""
        return json.loads(zlib.decompress(self.packed))


class StoredResponses:
    """When it is full, the oldest are forgotten."""

    def __init__(self) -> None:
        self._by_id: dict[str, _Stored] = {}
        self._size = 0

    def keep(self, whole_request: Body, response: Body) -> None:
        """A live endpoint may give no id, or one that it has given before."""
        identity = response.get("id")
        if not isinstance(identity, str):
            return
        self._forget(identity)
        history = [*input_items(whole_request), *response["output"]]
        whole = to_json([response, history])
        packed = zlib.compress(whole, level=int(len(whole) >= _PACKED_FROM))
        self._by_id[identity] = _Stored(response["output"], packed, len(whole))
        self._size += len(whole)
        while len(self._by_id) > MAX_RESPONSES or self._size > MAX_BYTES:
            self._forget(next(iter(self._by_id)))

    def _forget(self, identity: str) -> None:
        if stored := self._by_id.pop(identity, None):
            self._size -= stored.size

    def response(self, identity: str) -> Body:
        if identity not in self._by_id:
            raise Refused(f"no response with the id {identity!r} is stored", 404)
        return dict(self._by_id[identity].unpacked()[0])

    def history(self, identity: str) -> list[Body]:
        if identity not in self._by_id:
            why = f"the previous response {identity!r} was not found"
            raise Refused(why, 400, "previous_response_not_found")
        return list(self._by_id[identity].unpacked()[1])

    def item(self, identity: object) -> Body:
        for stored in reversed(self._by_id.values()):
            if found := next((item for item in stored.output if item.get("id") == identity), None):
                return found
        raise Refused(f"no item with the id {identity!r} is stored", 404)


class _References(TypedDict, total=False):
    previous_response_id: str | None
    input: str | list[dict[str, Any]] | None


def input_items(body: Body) -> list[Body]:
    given = body.get("input")
    return [{"role": "user", "content": given}] if isinstance(given, str) else given or []


def recall(body: Body, stored: StoredResponses) -> Body:
    # Not for a live endpoint either, since judges could not read what these hold.
    if body.get("conversation") or body.get("prompt"):
        raise Refused("stored conversations and prompts are not served", 404)
    previous = validate(_References, body).get("previous_response_id")
    items = input_items(body)
    if not previous and not any(map(_is_reference, items)):
        return body
    written_out = [stored.item(item.get("id")) if _is_reference(item) else item for item in items]
    return {**body, "input": [*(stored.history(previous) if previous else ()), *written_out]}


def _is_reference(item: Body) -> bool:
    if item.get("type") is None:
        return "id" in item and "role" not in item
    return bool(item["type"] == "item_reference")
