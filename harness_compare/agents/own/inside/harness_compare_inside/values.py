"""Sums up the values that an import leaves, so that two processes can be compared."""

from __future__ import annotations

import re
import sys
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

from .link import is_package

_PLAIN = (str, bytes, int, float, bool, type(None))
_SHOWN_BY_REPR = ("uuid", "datetime", "decimal", "pathlib", "pathlib._local")
_NOT_ITS_OWN = ("__builtins__", "__spec__", "__loader__", "__doc__", "__warningregistry__")
# Random tokens and addresses. No two commands of a trial share an import, and so none of these.
_TOKEN = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}|0x[0-9a-f]{8,}|:\d{7,}")


def fields_of(value: object) -> dict[str, Any]:
    """Without running any of its code, as a lazy module's or a proxy's."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError, ValueError):
        return {}


def place_of(module: str) -> str:
    return str(fields_of(sys.modules.get(module)).get("__file__") or "built-in")


@lru_cache(maxsize=None)
def _is_of_a_package(module: str) -> bool:
    return is_package(place_of(module))


def _text(value: Any) -> str | None:
    """A function or a class is told by where it comes from, which a patch changes."""
    kind = type(value)
    if kind is FunctionType:
        return str(value.__code__.co_filename)
    if issubclass(kind, type):
        name, bases = (type.__getattribute__(value, each) for each in ("__name__", "__mro__"))
        return f"{name} {len(bases)}"
    if kind is bytes and not value.isascii():
        return f"{len(value)} bytes"
    if kind in _PLAIN or kind.__module__ in _SHOWN_BY_REPR:
        with suppress(ValueError):  # An integer of thousands of digits.
            return repr(value)
    return None


def _parts(value: Any, is_global: bool) -> Iterable[object]:
    kind = type(value)
    if kind in _PLAIN or issubclass(kind, ModuleType):
        return ()
    if kind in (list, tuple, set, frozenset, deque):
        return list(value)
    if issubclass(kind, dict):
        return list(dict.values(value))
    if kind is FunctionType:
        return (value.__defaults__ or ()) if _is_of_a_package(str(value.__module__)) else ()
    if issubclass(kind, type):
        own = type.__getattribute__(value, "__dict__")
        written = own.items() if _is_of_a_package(str(own.get("__module__"))) else ()
        # The rest is what a library has made of the class, such as its schema.
        return [each for name, each in written if not name.startswith("__")]
    if kind is SimpleNamespace or _is_of_a_package(str(kind.__module__)):
        return fields_of(value).values()
    # Through an object of the standard library, such as a logger, all else could be reached.
    return [each for each in fields_of(value).values() if type(each) in _PLAIN] * is_global


def _texts(root: object, seen: dict[int, object]) -> Iterator[str]:
    left = [root]
    while left:
        if text := _text(value := left.pop()):
            yield text
        if id(value) not in seen and (parts := _parts(value, value is root)):
            seen[id(value)] = value
            left += parts


def digests(
    modules: Iterable[str], bound: dict[str, dict[str, Any]] | None = None
) -> dict[str, int]:
    """By package module, of all that its globals hold, in any order, or those in `bound`."""
    found: dict[str, int] = {}
    seen: dict[int, object] = {}
    for name in (name for name in dict.fromkeys(modules) if is_package(place_of(name))):
        held = [
            f"{key}={text}"
            for key, value in (bound[name] if bound else fields_of(sys.modules[name])).items()
            if key not in _NOT_ITS_OWN
            for text in _texts(value, seen)
        ]
        held = _TOKEN.sub("", "\n".join(held)).split("\n")
        found[name] = zlib.crc32("\n".join(sorted(held)).encode(errors="replace"))
    return found
