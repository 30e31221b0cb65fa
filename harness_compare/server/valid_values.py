"""Fills a JSON Schema with a value that meets its bounds and formats too."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from random import Random
from typing import Any

from shared.llm.conversation import BadRequest, Schema
from shared.llm.schemas import Filler, Trail

_MAX_SIZE = 10_000
_MAX_CHARACTERS = 2_000_000
_FORMATS = {
    "date": "2025-01-{day:02}",
    "date-time": "2025-01-{day:02}T12:00:00Z",
    "duration": "P{n}D",
    "email": "user{n}@example.com",
    "hostname": "host{n}.example.com",
    "ipv4": "192.0.2.{day}",
    "ipv6": "2001:db8::{n}",
    "time": "12:{day:02}:00Z",
    "uri": "https://example.com/{n}",
    "uri-reference": "/{n}",
    "uuid": "00000000-0000-4000-8000-{n:012}",
    "uuid4": "00000000-0000-4000-8000-{n:012}",
}


def fill_validly(schema: Schema, text: str, items: Sequence[str] = ()) -> Any:
    return _ValidFiller(schema, items).fill(text)


class _ValidFiller(Filler):
    _variant = 0
    """Counts up within an array, so that its items differ."""
    _characters = 0

    def choice(self, options: list[Any]) -> Any:
        return options[self._variant % len(options)]

    def scalar(self, part: Schema, kind: str, text: str) -> Any:
        if kind in ("integer", "number"):
            return _number(part, kind == "integer", self._variant)
        if kind == "boolean":
            return self._variant % 2 == 1
        if kind == "null":
            return None
        if self._characters > _MAX_CHARACTERS:
            raise BadRequest("a schema's strings are too large to fill")
        self._characters += len(string := _string(part, text, self._variant))
        return string

    def array(self, part: Schema, name: str, text: str, trail: Trail) -> list[Any]:
        leading, rest = part.get("prefixItems", []), part.get("items", {})
        if isinstance(rest, list):
            leading, rest = rest, {}
        length = max(_size(part, "minItems"), len(leading) or int(rest is not False))
        outer, values = self._variant, []
        try:
            for place in range(min(length, part.get("maxItems", length))):
                self._variant = outer + place
                item = leading[place] if place < len(leading) else rest
                values.append(self.value(item, name, text, trail))
        finally:
            self._variant = outer
        return values

    def fields(self, part: Schema) -> Schema:
        known, extra = part.get("properties", {}), part.get("additionalProperties", {})
        required = part.get("required", [])
        least = _size(part, "minProperties")
        spare = [*known, *(f"key{n}" for n in range(least))]
        # Optional fields are left out, since their defaults suit the caller better than a guess.
        wanted = max(least, len(required), min(1, len(known), part.get("maxProperties", 1)))
        names = list(dict.fromkeys([*required, *spare]))[:wanted]
        return {name: known.get(name, extra) for name in names}


def _size(part: Schema, keyword: str) -> int:
    if (size := int(part.get(keyword, 0))) > _MAX_SIZE:
        raise BadRequest(f"a schema's {keyword} is over {_MAX_SIZE:,}, which is too large to fill")
    return size


def _number(part: Schema, whole: bool, variant: int) -> int | float:
    """The allowed value that is nearest to 1, or a later one for a later variant."""

    def exact(*keywords: str) -> list[Fraction]:
        return [Fraction(repr(part[keyword])) for keyword in keywords if keyword in part]

    lows, highs = exact("minimum", "exclusiveMinimum"), exact("maximum", "exclusiveMaximum")
    excluded = exact("exclusiveMinimum", "exclusiveMaximum")
    if multiples := exact("multipleOf"):
        step = Fraction(multiples[0].numerator) if whole else multiples[0]
    elif not whole and lows and highs and min(highs) - max(lows) < 2:
        if min(highs) == max(lows):
            return float(max(lows))
        step = (min(highs) - max(lows)) / 8
    else:
        step = Fraction(1)
    firsts = [math.ceil(low / step) for low in lows]
    lasts = [math.floor(high / step) for high in highs]
    firsts = [count + (count * step in excluded) for count in firsts]
    lasts = [count - (count * step in excluded) for count in lasts]
    start = min([max([math.ceil(1 / step), *firsts]), *lasts])
    count = start + variant
    if lasts and count > min(lasts):
        count = max([min(lasts) - variant, *firsts])
    value = count * step
    return int(value) if value.denominator == 1 else float(value)


def _string(part: Schema, text: str, variant: int) -> str:
    shortest, longest = _size(part, "minLength"), part.get("maxLength", _MAX_SIZE)
    if template := _FORMATS.get(part.get("format", "")):
        return template.format(n=variant + 1, day=variant % 28 + 1)
    if "pattern" in part:
        return _matching(part["pattern"], shortest, longest, variant)
    return (f"{variant + 1}. {text}" if variant else text).ljust(shortest, ".")[:longest]


class _FixedRepeats(Random):
    """Makes each repeat in a pattern as near to one count as it allows, within a budget."""

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.repeats, self._budget = 1, 10 * _MAX_SIZE

    def randint(self, a: int, b: int) -> int:
        count = max(a, min(b, self.repeats))
        self._budget -= count
        if self._budget < 0:
            raise BadRequest("a schema's pattern is too large to fill")
        return count


def _matching(pattern: str, shortest: int, longest: int, variant: int) -> str:
    from rstr.xeger import Xeger

    chance = _FixedRepeats(variant)
    try:
        for chance.repeats in (*range(1, 101), 0):
            if shortest <= len(text := Xeger(chance).xeger(pattern)) <= longest:
                return text
    except (re.error, RecursionError) as error:
        raise BadRequest(f"a schema's pattern cannot be filled: {error}") from error
    raise BadRequest(f"no text of the allowed length was found for the pattern {pattern!r}")
