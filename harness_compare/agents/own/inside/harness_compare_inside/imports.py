"""Notes which installed packages a command imports, and which of those could come earlier."""

from __future__ import annotations

import _thread
import ast
import json
import linecache
import os
import sys
from contextlib import suppress
from functools import lru_cache
from importlib.util import find_spec
from types import FrameType
from typing import Any

from .link import is_installed
from .values import digests, fields_of, place_of

STARTS = ("cpython.run_file", "cpython.run_module", "cpython.run_command")
# A fork sees for itself whether these change its environment.
_HARMLESS = ("load_dotenv",)


def _is_the_users(name: str) -> bool:
    top = name.partition(".")[0]
    spec = fields_of(sys.modules[top]).get("__spec__") if top in sys.modules else find_spec(top)
    places = [spec.origin] if spec and spec.origin else spec and spec.submodule_search_locations
    return not all(map(is_installed, places or ()))


@lru_cache(maxsize=None)
def _tree(file: str) -> ast.Module:
    with suppress(SyntaxError, ValueError):
        return ast.parse("".join(linecache.getlines(file)))
    return ast.parse("")


def _is_changed(node: ast.AST) -> bool:
    return isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load)


def _acts(node: ast.AST) -> bool:
    """In some branch it changes an object, or calls something for what that does."""
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        called = node.value.func
        return getattr(called, "id", getattr(called, "attr", "")) not in _HARMLESS
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        return False
    if isinstance(node, ast.If) and "'__main__'" in ast.dump(node.test):
        return False
    return _is_changed(node) or any(map(_acts, ast.iter_child_nodes(node)))


@lru_cache(maxsize=None)
def _patches(file: str) -> bool:
    """Anywhere, it assigns to a part of something installed."""
    imported, changed = set(), []
    for node in ast.walk(_tree(file)):
        if isinstance(node, (ast.Import, ast.ImportFrom)) and not getattr(node, "level", 0):
            for each in node.names:
                if not _is_the_users(getattr(node, "module", each.name)):
                    imported.add(each.asname or each.name.partition(".")[0])
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "setattr":
            changed += node.args[:1]
        elif _is_changed(node):
            changed.append(node.value)  # type: ignore[attr-defined]
    return any(getattr(n, "id", "") in imported for each in changed for n in ast.walk(each))


def _importer(frame: FrameType | None, files: list[str]) -> str:
    """`top` comes before the user's `files` have done anything, and `package` on its first use.

    What is `bound` must stay in its place: a command may skip it, or prepare for it.
    """
    frames = []
    while frame:
        frames += [frame] * (not frame.f_code.co_filename.startswith("<frozen importlib"))
        frame = frame.f_back
    frames = [f for f in frames if f.f_globals.get("__name__") not in ("importlib", __name__)]
    if not frames or is_installed(frames[0].f_code.co_filename):
        return "bound" if any(map(_patches, files)) else "package"
    at = [(f.f_code.co_filename, f.f_lineno) for f in frames]
    at = [(file, line) for file, line in at if not is_installed(file)]
    if not all(linecache.getline(*each).startswith(("import ", "from ")) for each in at):
        return "bound"
    reached = dict(at)
    ran = (s for file in files for s in _tree(file).body if s.lineno <= reached.get(file, s.lineno))
    return "bound" if any(map(_acts, ran)) else "top"


def record(path: str) -> None:
    """A line of JSON for the command, and one for each import that no other one is part of."""
    machinery: Any = sys.modules["_frozen_importlib"]
    load, pid = machinery._find_and_load, os.getpid()
    loading: dict[int, list[str]] = {}
    files: list[str] = []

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
                by = _importer(sys._getframe(), files)
                try:
                    return load(name, *rest)
                finally:
                    mixed = not all(is_installed(place_of(each)) for each in loaded)
                    write(module=name, by="mixed" if mixed else by, digests=digests(loaded))
        finally:
            del loading[thread]
        return load(name, *rest)

    def on_audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in STARTS:
            machinery._find_and_load = noting
        elif event == "exec":
            file = getattr(arguments[0], "co_filename", "<string>")
            files.extend([] if file.startswith("<") or is_installed(file) else [file])

    with open("/proc/self/cmdline", "rb") as command:
        words = os.fsdecode(command.read()).split("\0")[:-1]
    write(words=words, arguments=len(sys.argv) - 1)
    sys.addaudithook(on_audit)
