"""Finds Python functions in the user's folder, without running anything."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from harness_compare.agents.own.folder import Folder

Function = ast.FunctionDef | ast.AsyncFunctionDef
_MAX_NAMESAKES = 20
_MAX_BYTES = 4 * 2**20


class _Original(NamedTuple):
    effect: str
    name: str
    body: str
    words: list[bytes]
    """Only a file that has them all is worth parsing."""


def _read(folder: Folder, endings: tuple[str, ...] = (".py",)) -> Iterator[tuple[str, bytes]]:
    for file in (file for file in folder.files if f"/{file}".endswith(endings)):
        with suppress(OSError):
            # This leaves out data, and a named pipe, which would never end.
            if 0 < os.path.getsize(path := f"{folder.path}/{file}") < _MAX_BYTES:  # noqa: PTH202
                with open(path, "rb", buffering=0) as source:  # noqa: PTH123
                    yield file, source.read()


def _functions_in(source: bytes) -> list[Function]:
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, Function)]


def defined_in(folder: Folder, module: str) -> list[Function] | None:
    """The functions of the files that may be this module or path. None if we cannot tell."""
    stem = module.removesuffix(".py") if module.endswith(".py") else module.replace(".", "/")
    endings = (f"/{stem.removeprefix('./')}.py", f"/{stem}/__init__.py")
    with suppress(SyntaxError, ValueError):
        if found := [_functions_in(source) for _, source in _read(folder, endings)]:
            return [function for functions in found for function in functions]
    return None


def namesakes(folder: Folder, names: Iterable[str]) -> dict[str, list[str]]:
    """Where functions of these names are defined, each as `path.py:name`.

    A name that is all over a large repository says nothing, and is found nowhere.
    """
    found: dict[str, list[str]] = {name: [] for name in names}
    # The first is the quick one, and the second leaves out comments.
    hint = re.compile(rb"def +(%s)\b" % "|".join(map(re.escape, found)).encode())
    pattern = re.compile(rb"^[ \t]*(?:async +)?" + hint.pattern, re.M)
    for file, source in _read(folder) if found else ():
        for name in set(pattern.findall(source)) if hint.search(source) else ():
            found[name.decode()].append(f"{file}:{name.decode()}")
    return {name: places * (len(places) <= _MAX_NAMESAKES) for name, places in found.items()}


def _body(function: Function) -> ast.Module:
    return ast.Module(function.body[ast.get_docstring(function) is not None :], [])


def _originals(folder: Folder, effect: str) -> Iterator[_Original]:
    module, name = effect.partition(":")[0], re.split("[:.]", effect)[-1]
    for body in (_body(each) for each in defined_in(folder, module) or () if each.name == name):
        nodes = list(ast.walk(body))
        texts = (getattr(node, field, "") for node in nodes for field in ("id", "attr", "value"))
        words = {w for text in texts if isinstance(text, str) for w in re.findall(r"\w+", text)}
        # Stubs that call nothing are all alike.
        if any(isinstance(node, ast.Call) for node in nodes):
            yield _Original(effect, name, ast.dump(body), [word.encode() for word in words])


def copies(folder: Folder, effects: Iterable[str]) -> dict[str, list[str]]:
    """By `module:function`, the other names of functions that have the same body."""
    found: dict[str, set[str]] = {effect: set() for effect in effects}
    originals = [each for effect in found for each in _originals(folder, effect)]
    for _, source in _read(folder) if originals else ():
        likely = [each for each in originals if all(word in source for word in each.words)]
        with suppress(SyntaxError, ValueError):
            for function in _functions_in(source) if likely else ():
                body = ast.dump(_body(function))
                for original in likely:
                    if body == original.body and function.name != original.name:
                        found[original.effect].add(function.name)
    return {effect: sorted(names) for effect, names in found.items()}
