"""Gemini's own schema type, a subset of OpenAPI 3.0, as JSON Schema."""

from functools import lru_cache
from typing import Any

from pydantic.alias_generators import to_camel

from harness_compare.server.wires import rules
from shared.llm.conversation import BadRequest, Schema

_SIZES = {f"{end}{of}" for end in ("min", "max") for of in ("Items", "Length", "Properties")}
_KEYWORDS = _SIZES | {
    *("type", "format", "title", "description", "nullable", "enum", "items", "properties"),
    *("required", "minimum", "maximum", "pattern", "example", "anyOf", "propertyOrdering"),
    *("default", "ref", "defs"),
}
_in_camel_case = lru_cache(to_camel)


def as_list(value: Any) -> Any:
    """In a protobuf's JSON, one value may stand for a list of one."""
    return [value] if isinstance(value, dict) else value or []


def as_json_schema(schema: Any) -> Any:
    if not isinstance(schema, dict):
        return schema
    converted: Schema = {}
    for keyword, value in _keywords(schema).items():
        match keyword, value:
            case "type", str():
                converted["type"] = value.lower()
            case "items", _:
                converted["items"] = as_json_schema(value)
            case "anyOf", list():
                converted["anyOf"] = list(map(as_json_schema, value))
            case (("properties" | "defs"), dict()):
                members = {name: as_json_schema(member) for name, member in value.items()}
                converted["$defs" if keyword == "defs" else keyword] = members
            case "ref", str():
                converted["$ref"] = value.replace("#/defs/", "#/$defs/")
            # Protobuf's JSON writes a 64-bit integer as a string.
            case _, str() if keyword in _SIZES and value.isdecimal() and len(value) < 20:
                converted[keyword] = int(value)
            case _:
                converted[keyword] = value
    if converted.pop("nullable", False) and "type" in converted:
        converted["type"] = [converted["type"], "null"]
    return converted


def check_schema(owner: str, schema: Schema | None) -> None:
    for place, part in rules.subschemas(schema):
        keywords = _keywords(part)
        if unknown := keywords.keys() - _KEYWORDS:
            raise BadRequest(f"{owner}: at {place}, {min(unknown)!r} is not a field of Schema")
        if isinstance(keywords.get("type"), list):
            raise BadRequest(f"{owner}: at {place}, the type cannot be a list")


def _keywords(schema: Schema) -> Schema:
    return {_in_camel_case(key): value for key, value in schema.items() if value is not None}
