"""Gemini's thought signatures: one on the first call of each step of the current turn."""

import base64
import itertools
import re
from collections.abc import Iterator, Sequence

from harness_compare.results.events import Thought
from harness_compare.server.wires.gemini_schemas import as_list
from harness_compare.server.wires.reasoning import Fate, Issued, Reasoning, behind, signature
from harness_compare.server.wires.wire import Body

# Before Gemini 3, sending a signature back was optional.
_ENFORCES = re.compile(r"gemini-([3-9]|[a-z-]+-latest)")
_PLACEHOLDERS = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
"""These pass validation, and are meant for calls that the model did not make."""


def _think(body: Body, model: str) -> Thought | None:
    return Thought(signature=signature()) if _ENFORCES.search(model) else None


def _review(body: Body, issued: Sequence[Issued]) -> Iterator[Fate]:
    contents = as_list(body["contents"])
    start = max((n + 1 for n, content in enumerate(contents) if _begins_turn(content)), default=0)
    for current, span in ((False, contents[:start]), (True, contents[start:])):
        for _, step in itertools.groupby(span, lambda content: content.get("role") == "model"):
            parts = (part for content in step for part in as_list(content.get("parts")))
            first = next((part for part in parts if _call(part)), None)
            # Earlier turns are not validated.
            if first and (fate := _fate(first, issued)) and (current or fate == "returned"):
                yield fate


def _fate(part: Body, issued: Sequence[Issued]) -> Fate | None:
    thoughts = behind(_call(part).get("id"), _call(part)["name"], issued)
    if not (given := part.get("thoughtSignature") or part.get("thought_signature")):
        return "dropped" if thoughts else "unsigned"
    if not thoughts:
        return None
    if any(_decoded(given) == _decoded(thought.signature) for thought in thoughts):
        return "returned"
    is_placeholder = any(
        given == each or _decoded(given) == each.encode() for each in _PLACEHOLDERS
    )
    return "replaced" if is_placeholder else "altered"


def _begins_turn(content: Body) -> bool:
    parts = as_list(content.get("parts"))
    results = (part.get("functionResponse") or part.get("function_response") for part in parts)
    return content.get("role") != "model" and not all(results)


def _call(part: Body) -> Body:
    return part.get("functionCall") or part.get("function_call") or {}


def _decoded(text: object) -> bytes | None:
    """A protobuf's bytes may come in either alphabet, with or without padding."""
    bare = str(text).rstrip("=")
    try:
        return base64.b64decode(bare + "=" * (-len(bare) % 4), altchars="-_", validate=True)
    except ValueError:
        return None


REASONING = Reasoning("gemini-3.5-flash", _think, _review)
