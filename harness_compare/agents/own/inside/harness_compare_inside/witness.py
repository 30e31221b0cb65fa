"""Sees a named function run, whatever decorates it, by wrapping its body as it is compiled.

The function keeps its signature, docstring and source file, and other code runs at full speed.
"""

from __future__ import annotations

import ast
import os
import runpy
import sys
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from .link import ORDERS, report

_targets: list[str] = []
_ours: set[CodeType] = set()


class Run:
    """One run of a watched function."""

    def __init__(self, target: str, values: dict[str, Any]) -> None:
        self.target, self.values = target, dict(values)

    def __enter__(self) -> None:
        answer = report("begun", target=self.target, values=self.values)
        if answer.startswith(b"!"):  # The trial has it fail, before its body does anything.
            raise RuntimeError(answer[1:].decode())
        self.number = int(answer)

    def __exit__(self, kind: type | None, *_: object) -> None:
        report("ended", number=self.number, raised=kind and kind.__name__)

    # A function that awaits lets other tasks go on, so they go on while it is held, too.
    async def __aenter__(self) -> None:
        await _aside(self.__enter__)

    async def __aexit__(self, *outcome: Any) -> None:
        await _aside(self.__exit__, *outcome)


async def _aside(work: Any, *arguments: object) -> None:
    import asyncio

    if asyncio._get_running_loop():
        await asyncio.get_running_loop().run_in_executor(None, work, *arguments)
    else:
        work(*arguments)


def _targets_in(path: object) -> list[str]:
    """Each is `module:function` or `file.py:function`."""
    if not isinstance(path, str) or not path.endswith(".py"):
        return []
    found, path = [], os.path.abspath(path)
    for target in _targets:
        module = target.partition(":")[0]
        stem = module[:-3] if module.endswith(".py") else module.replace(".", "/")
        for ending in (f"/{os.path.normpath(stem)}.py", f"/{stem}/__init__.py"):
            root = path[: -len(ending)]
            # In an installed package, `tools` must be all of the module's name.
            if path.endswith(ending) and "/site-packages/" not in root:
                found += [target] * (not _is_namesake(root, ending))
    return found


def _is_namesake(root: str, ending: str) -> bool:
    """`shop/tools.py` is not `tools` if the folder has that too. One may call the other."""
    folders = (ORDERS["folder"], ORDERS["copy"])
    return os.path.realpath(root) not in folders and os.path.exists(folders[0] + ending)


def definitions(
    node: ast.AST, within: str = ""
) -> Iterator[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef]]:
    """Each function, under a name such as `.Shop.refund`."""
    for child in ast.iter_child_nodes(node):
        named = isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
        name = f"{within}.{child.name}" if named else within  # type: ignore[attr-defined]
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield name, child
        yield from definitions(child, name)


def _wrap(function: ast.FunctionDef | ast.AsyncFunctionDef, target: str) -> None:
    waiting = (ast.Await, ast.AsyncWith, ast.AsyncFor)
    awaits = isinstance(function, ast.AsyncFunctionDef) and any(
        isinstance(node, waiting) for node in ast.walk(function)
    )
    run = (
        f"__import__('sys').modules[{__name__!r}].Run({target!r}, __import__('builtins').locals())"
    )
    parsed: Any = ast.parse(f"async def _():\n {'async ' * awaits}with {run}: pass")
    wrapper = parsed.body[0].body[0]
    for node in ast.walk(wrapper):
        ast.copy_location(node, function)
    start = int(ast.get_docstring(function) is not None)
    wrapper.body = function.body[start:] or wrapper.body
    function.body[start:] = [wrapper]


def _compiled(path: str) -> CodeType:
    with open(path, "rb") as source:
        tree = ast.parse(source.read(), path)
    for target in _targets_in(path):
        wanted, defined = "." + target.partition(":")[2], list(definitions(tree))
        # A method of the same name is meant only if there is no such function.
        exact = [function for name, function in defined if name == wanted]
        for function in exact or [each for name, each in defined if name.endswith(wanted)]:
            _wrap(function, target)
    code: CodeType = compile(tree, path, "exec", dont_inherit=True)
    _ours.add(code)
    return code


def _run_script(path: str) -> None:
    """No loader reads a script, so it is run from here, as Python would."""
    scope = vars(sys.modules["__main__"])
    scope.update(__file__=path, __cached__=None, __loader__=SourceFileLoader("__main__", path))
    try:
        exec(_compiled(path), scope)
    except Exception as error:
        theirs = error.__traceback__ and error.__traceback__.tb_next
        sys.excepthook(type(error), error.with_traceback(theirs), theirs)
        sys.exit(1)
    sys.exit()


def _compile_for_runpy(source: Any, path: Any, *rest: Any) -> Any:
    return _compiled(path) if _targets_in(path) else compile(source, path, *rest, dont_inherit=True)


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "cpython.run_file" and _targets_in(arguments[0]):
        _run_script(os.path.abspath(arguments[0]))
    if event == "exec" and isinstance(code := arguments[0], CodeType) and code not in _ours:
        for target in _targets_in(code.co_filename) if code.co_name == "<module>" else ():
            report("unwatched", target=target)


def install(targets: list[str]) -> None:
    if not targets:
        return
    _targets[:] = targets
    get_code = SourceFileLoader.get_code

    def get_watched_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        return _compiled(loader.path) if _targets_in(loader.path) else get_code(loader, fullname)

    SourceFileLoader.get_code = get_watched_code  # type: ignore[method-assign, assignment]
    # A child of `multiprocessing` reads the main script again in this way.
    vars(runpy)["compile"] = _compile_for_runpy
    sys.addaudithook(_on_audit)
    announce()


def announce() -> None:
    with suppress(OSError):
        if _targets:
            report("watching")
