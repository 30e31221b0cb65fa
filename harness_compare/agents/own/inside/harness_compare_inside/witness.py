"""Sees a named function run, whatever decorates it, by wrapping its body as it is compiled.

The function keeps its signature, docstring and source file, and other code runs at full speed.
"""

from __future__ import annotations

import ast
import os
import re
import runpy
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Any

from .link import ORDERS, is_installed, report

_STARTING = {"subprocess.Popen": 1, "os.exec": 1, "os.posix_spawn": 1, "os.system": 0}
_targets: list[str] = []
_ours: set[CodeType] = set()
_runs: Counter[str] = Counter()


class Run:
    """One run of a watched function."""

    def __init__(self, target: str, source: str, values: dict[str, Any]) -> None:
        self.target, self.source, self.values = target, source, dict(values)

    def __enter__(self) -> None:
        _runs[self.target] += 1
        answer = report("begun", target=self.target, source=self.source, values=self.values)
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


class Twin:
    """One run of a function with an effect's name or body. It may be a copy, or may call that."""

    def __init__(self, target: str, place: str) -> None:
        self.target, self.place = target, place

    def __enter__(self) -> None:
        self.runs = _runs[self.target]

    def __exit__(self, *_: object) -> None:
        _report_twin(self.target, self.place, harmless=_runs[self.target] > self.runs)


def _report_twin(target: str, place: str, harmless: bool = False) -> None:
    report("unseen", what=f"{place}, which may be a copy of {target}", harmless=harmless)


async def _aside(work: Any, *arguments: object) -> None:
    import asyncio

    if asyncio._get_running_loop():
        await asyncio.get_running_loop().run_in_executor(None, work, *arguments)
    else:
        work(*arguments)


@lru_cache(maxsize=None)
def _endings(target: str) -> tuple[str, str]:
    module = target.partition(":")[0]
    stem = module[:-3] if module.endswith(".py") else module.replace(".", "/")
    return f"/{os.path.normpath(stem)}.py", f"/{stem}/__init__.py"


def _twins_in(path: str) -> Iterator[tuple[str, str]]:
    """Each effect's function, with each name that a copy of it may have in this file."""
    for target, copies in ORDERS["effects"].items():
        # An installed file only if it has the effect's path, as after `pip install .`.
        if not is_installed(path) or path.endswith(_endings(target)):
            own = [] if target in _targets_in(path) else [target.partition(":")[2]]
            yield from ((target, name) for name in [*own, *copies])


def _is_of_interest(path: object) -> bool:
    if _targets_in(path):
        return True
    if isinstance(path, str) and (names := [n.rpartition(".")[2] for _, n in _twins_in(path)]):
        with suppress(OSError), open(path, "rb") as source:
            return bool(re.search(rf"def +({'|'.join(names)})\b".encode(), source.read()))
    return False


def _targets_in(path: object) -> list[str]:
    """Each is `module:function` or `file.py:function`."""
    if not isinstance(path, str) or not path.endswith(".py"):
        return []
    found, path = [], os.path.abspath(path)
    for target in _targets:
        for ending in _endings(target):
            root = path[: -len(ending)]
            # In an installed package, `tools` must be all of the module's name.
            if path.endswith(ending) and "/site-packages/" not in root:
                found += [target] * (not _is_namesake(root, ending))
    return found


def _is_namesake(root: str, ending: str) -> bool:
    """`shop/tools.py` is not `tools` if the folder has that too. One may call the other."""
    folders = (ORDERS["folder"], ORDERS["copy"])
    return os.path.realpath(root) not in folders and os.path.exists(folders[0] + ending)


def _definitions(
    node: ast.AST, within: str = ""
) -> Iterator[tuple[str, ast.FunctionDef | ast.AsyncFunctionDef]]:
    """Each function, under a name such as `.Shop.refund`."""
    for child in ast.iter_child_nodes(node):
        named = isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef))
        name = f"{within}.{child.name}" if named else within  # type: ignore[attr-defined]
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            yield name, child
        yield from _definitions(child, name)


def _awaits(function: ast.AST) -> bool:
    waiting = (ast.Await, ast.AsyncWith, ast.AsyncFor)
    return isinstance(function, ast.AsyncFunctionDef) and any(
        isinstance(node, waiting) for node in ast.walk(function)
    )


def _wrap(function: ast.FunctionDef | ast.AsyncFunctionDef, within: str, awaits: bool) -> None:
    run = f"__import__('sys').modules[{__name__!r}].{within}"
    parsed: Any = ast.parse(f"async def _():\n {'async ' * awaits}with {run}: pass")
    wrapper = parsed.body[0].body[0]
    for node in ast.walk(wrapper):
        ast.copy_location(node, function)
    start = int(ast.get_docstring(function) is not None)
    wrapper.body = function.body[start:] or wrapper.body
    function.body[start:] = [wrapper]


def _place(path: str, name: str) -> str:
    return f"{os.path.basename(path)}:{name[1:]}"


def _original(path: str) -> str:
    """A trial may run in a copy of the folder."""
    path, copy = os.path.realpath(path), ORDERS["copy"] and os.path.realpath(ORDERS["copy"])
    return ORDERS["folder"] + path[len(copy) :] if copy and path.startswith(f"{copy}/") else path


def _names_in(code: CodeType, within: str = "") -> Iterator[str]:
    """As `_definitions`, of what is already compiled."""
    for inner in (each for each in code.co_consts if isinstance(each, CodeType)):
        yield (name := f"{within}.{inner.co_name}")
        yield from _names_in(inner, name)


def _compiled(path: str) -> CodeType:
    with open(path, "rb") as file:
        source, targets = file.read(), _targets_in(path)
    if any(target in ORDERS["effects"] for target in targets):
        source = source.replace(ORDERS["tripwire"].encode(), b"")
    defined = list(_definitions(tree := ast.parse(source, path)))
    for target, twin in _twins_in(path):
        for name, function in defined:
            if name.endswith(f".{twin}"):
                _wrap(function, f"Twin({target!r}, {_place(path, name)!r})", awaits=False)
    for target in targets:
        wanted = "." + target.partition(":")[2]
        # A method of the same name is meant only if there is no such function.
        exact = [function for name, function in defined if name == wanted]
        for function in exact or [each for name, each in defined if name.endswith(wanted)]:
            run = f"Run({target!r}, {_original(path)!r}, __import__('builtins').locals())"
            _wrap(function, run, _awaits(function))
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
    if _is_of_interest(path):
        return _compiled(path)
    return compile(source, path, *rest, dont_inherit=True)


def _on_audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "cpython.run_file" and _is_of_interest(arguments[0]):
        _run_script(os.path.abspath(arguments[0]))
    if event == "exec" and isinstance(code := arguments[0], CodeType) and code not in _ours:
        for target in _targets_in(code.co_filename) if code.co_name == "<module>" else ():
            report("unwatched", target=target)
        # From a zip file, from bytecode or from text, it cannot be wrapped.
        for target, twin in _twins_in(code.co_filename):
            for name in _names_in(code):
                if name.endswith(f".{twin}"):
                    _report_twin(target, _place(code.co_filename, name))
    if event in _STARTING and ORDERS["effects"]:
        words = arguments[_STARTING[event]]
        line = words if isinstance(words, (str, bytes)) else " ".join(map(os.fsdecode, words))
        if found := re.search(ORDERS["blind"], os.fsdecode(line)):
            report("unseen", what=f"`{found[0]}`", harmless=False)


def install(targets: list[str]) -> None:
    if not targets:
        return
    _targets[:] = targets
    get_code = SourceFileLoader.get_code

    def get_watched_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        path = loader.path
        return _compiled(path) if _is_of_interest(path) else get_code(loader, fullname)

    SourceFileLoader.get_code = get_watched_code  # type: ignore[method-assign, assignment]
    # A child of `multiprocessing` reads the main script again in this way.
    vars(runpy)["compile"] = _compile_for_runpy
    sys.addaudithook(_on_audit)
    announce()


def announce() -> None:
    with suppress(OSError):
        if _targets:
            report("watching")
