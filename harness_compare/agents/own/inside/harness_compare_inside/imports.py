"""Notes which installed packages a command imports, and the values that each import leaves."""

from __future__ import annotations

import _thread
import json
import linecache
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from types import FrameType, FunctionType, ModuleType
from typing import Any

from .link import is_installed, is_package

_PLAIN = (str, bytes, int, float, bool, type(None))
_SHOWN_BY_REPR = ("uuid", "datetime", "decimal", "pathlib", "pathlib._local")
_DEPTH = 2
# Random tokens and addresses. No two commands of a trial share an import, and so none of these.
_TOKEN = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}|0x[0-9a-f]{8,}")
STARTS = ("cpython.run_file", "cpython.run_module", "cpython.run_command")


def fields_of(value: object) -> dict[str, Any]:
    """Without running any of its code, as a lazy module's or a proxy's."""
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError, ValueError):
        return {}


def _place(name: str) -> str:
    fields = fields_of(sys.modules.get(name))
    return str(fields.get("__file__") or "built-in")


def _plain_values(value: Any, module: str, depth: int) -> Iterator[str]:
    kind = type(value)
    within: Iterable[object] = ()
    if kind is bytes and not value.isascii():
        yield f"{len(value)} bytes"
    elif kind in _PLAIN or kind.__module__ in _SHOWN_BY_REPR:
        with suppress(ValueError):  # An integer of thousands of digits.
            yield repr(value)
    elif kind in (list, tuple, set, frozenset):
        within = list(value)
    elif kind is dict:
        within = list(value.values())
    elif kind is FunctionType:
        within = (value.__defaults__ or ()) if value.__module__ == module else ()
    elif issubclass(kind, type):
        own = type.__getattribute__(value, "__dict__")
        within = list(own.values()) if own.get("__module__") == module else ()
    elif not issubclass(kind, ModuleType):
        within = fields_of(value).values()
    for each in within if depth else ():
        yield from _plain_values(each, module, depth - 1)


def digests(modules: Iterable[str]) -> dict[str, int]:
    """By package module, of the plain values in and just below its globals, in any order."""
    found = {}
    for name in (name for name in modules if is_package(_place(name))):
        fields = fields_of(sys.modules[name])
        held = [
            f"{key}={_TOKEN.sub('', text)}"
            for key, value in fields.items()
            if key not in ("__builtins__", "__spec__")
            for text in _plain_values(value, name, _DEPTH - 1)
        ]
        found[name] = zlib.crc32("\n".join(sorted(held)).encode(errors="replace"))
    return found


def _is_the_users(name: str) -> bool:
    top = name.partition(".")[0]
    spec = fields_of(sys.modules[top]).get("__spec__") if top in sys.modules else find_spec(top)
    places = [spec.origin] if spec and spec.origin else spec and spec.submodule_search_locations
    return not all(map(is_installed, places or ()))


def _importer(frame: FrameType | None) -> str:
    """A `package`, the `top` level of the user's files, or a `branch` that a command may skip."""
    frames = []
    while frame:
        frames += [frame] * (not frame.f_code.co_filename.startswith("<frozen importlib"))
        frame = frame.f_back
    frames = [f for f in frames if f.f_globals.get("__name__") not in ("importlib", __name__)]
    if not frames or is_installed(frames[0].f_code.co_filename):
        return "package"
    theirs = (each for each in frames if not is_installed(each.f_code.co_filename))
    lines = (linecache.getline(each.f_code.co_filename, each.f_lineno) for each in theirs)
    return "top" if all(line.startswith(("import ", "from ")) for line in lines) else "branch"


def record(path: str) -> None:
    """A line of JSON for the command, and one for each import that no other one is part of."""
    machinery: Any = sys.modules["_frozen_importlib"]
    load, pid = machinery._find_and_load, os.getpid()
    loading: dict[int, list[str]] = {}

    def write(**fields: object) -> None:
        with open(path, "a") as file:
            print(json.dumps(fields), file=file)

    def noting(name: str, *rest: Any) -> Any:
        if name in sys.modules or os.getpid() != pid:
            return load(name, *rest)
        if (thread := _thread.get_ident()) in loading:
            loading[thread].append(name)
            return load(name, *rest)
        loaded = loading[thread] = [name]
        try:
            if not _is_the_users(name):
                by = _importer(sys._getframe())
                try:
                    return load(name, *rest)
                finally:
                    mixed = not all(is_installed(_place(each)) for each in loaded)
                    write(module=name, by="mixed" if mixed else by, digests=digests(loaded))
        finally:
            del loading[thread]
        return load(name, *rest)

    def on_audit(event: str, _: object) -> None:
        if event in STARTS:
            machinery._find_and_load = noting

    with open("/proc/self/cmdline", "rb") as command:
        words = os.fsdecode(command.read()).split("\0")[:-1]
    write(words=words, arguments=len(sys.argv) - 1)
    sys.addaudithook(on_audit)
