"""Fills a JSON Schema with what the model wants to say."""

import itertools
from collections.abc import Sequence
from typing import Any

from shared.llm.conversation import BadRequest, Schema

_MAX_DEPTH = 12
_MAX_VALUES = 20_000
_PLAIN_VALUES = {"integer": 1, "number": 1, "boolean": False, "null": None}


def fill(schema: Schema, text: str, items: Sequence[str] = (), agent: str = "") -> Any:
    """Strings get `text`, arrays get `items`, and a field that picks an agent gets `agent`."""
    filled = itertools.count()

    def value(part: Schema, name: str, text: str, depth: int) -> Any:
        if depth > _MAX_DEPTH or next(filled) > _MAX_VALUES:
            raise BadRequest("a schema is nested too deeply to fill")
        if "$ref" in part:
            section, key = part["$ref"].split("/")[-2:]
            return value(schema[section][key], name, text, depth + 1)
        if choices := part.get("anyOf") or part.get("oneOf") or part.get("allOf"):
            return value(choices[0], name, text, depth + 1)
        if agent and picks_agent(name):
            return agent
        if "enum" in part:
            return part["enum"][0]
        kind = part.get("type", "object" if "properties" in part else "string")
        kind = kind[0] if isinstance(kind, list) else kind
        if kind == "array":
            return [value(part.get("items", {}), name, item, depth + 1) for item in items]
        if kind == "object":
            fields = part.get("properties", {})
            return {key: value(fields[key], key, text, depth + 1) for key in _to_fill(part)}
        return _PLAIN_VALUES.get(kind, text)

    try:
        return value(schema, "", text, 0)
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise BadRequest(f"a schema is malformed: {error!r}") from error


def picks_agent(field: str) -> bool:
    return any(word in field.lower() for word in ("agent", "coworker"))


def _to_fill(schema: Schema) -> list[str]:
    fields = schema.get("properties", {})
    required = schema.get("required") or list(fields)[:1]
    # The prompts say to wait for the result, so a switch for background work is turned off.
    return [key for key in fields if key in required or picks_agent(key) or "background" in key]
