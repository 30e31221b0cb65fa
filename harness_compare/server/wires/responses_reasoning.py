"""The reasoning items of the Responses API."""

import re
import secrets
from collections.abc import Iterator, Sequence

from harness_compare.results.events import Thought
from harness_compare.server.wires.reasoning import Fate, Issued, Reasoning, behind
from harness_compare.server.wires.stored_responses import input_items
from harness_compare.server.wires.wire import Body

_REASONING_MODEL = re.compile(r"o[1-9]|gpt-[5-9](?!.*-chat)")


def think(body: Body, model: str) -> Thought | None:
    # A judge also reads requests that were refused.
    asked = body["reasoning"] if isinstance(body.get("reasoning"), dict) else {}
    if not (any(asked.values()) or _REASONING_MODEL.match(model)) or asked.get("effort") == "none":
        return None
    stored = body.get("store") is not False
    return Thought(signature=secrets.token_hex(32), key=secrets.token_hex(16), stored=stored)


def _review(body: Body, issued: Sequence[Issued]) -> Iterator[Fate]:
    """The body has its references written out, so what they cover counts as sent."""
    items = input_items(body)
    start = max((n for n, item in enumerate(items) if item.get("role") == "user"), default=0)
    for place, item in enumerate(items):
        # By its id, the API knows what a stored item came with, in any turn.
        known = [e.thought for e in issued if e.thought.key in str(item.get("id"))]
        stored = [thought for thought in known if thought.stored]
        if item.get("type") == "reasoning":
            following = next((i for i in items[place:] if i.get("type") != "reasoning"), {})
            if item.get("encrypted_content") and not any(_is(item, e.thought) for e in issued):
                yield "altered"
            elif stored and not _is_output(following):
                yield "orphaned"
            continue
        is_call = item.get("type") == "function_call"
        if is_call and any(each.get("call_id") == item["call_id"] for each in items[:place]):
            # A call that is sent twice is a fault of another kind.
            continue
        thoughts = behind(item["call_id"], item["name"], issued) if is_call else stored
        held = [n for n, each in enumerate(items) if any(_is(each, t) for t in thoughts)]
        if any(n < place and all(map(_is_output, items[n:place])) for n in held):
            if is_call:
                yield "returned"
        elif stored or (thoughts and place > start):
            yield "misplaced" if held else "dropped"


def _is(item: Body, thought: Thought) -> bool:
    if item.get("type") != "reasoning":
        return False
    if content := item.get("encrypted_content"):
        return bool(content == thought.signature)
    return thought.stored and item.get("id") == f"rs_{thought.key}"


def _is_output(item: Body) -> bool:
    return item.get("type") in ("reasoning", "function_call") or item.get("role") == "assistant"


# Old releases of a framework know this name too, so `diff` can compare them.
REASONING = Reasoning("gpt-5", think, _review)
