"""Which of a harness's top-level names lead to which others, read from its source."""

import ast
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple


class Name(NamedTuple):
    module: str
    """One of the harness's, or with a leading dot any other."""
    name: str


class Use(NamedTuple):
    target: Name
    on_call: bool
    """It is looked up whenever a function runs, and not once at import."""


@dataclass
class Module:
    lines: list[str] = field(default_factory=list)
    statements: dict[str, list[ast.stmt]] = field(default_factory=dict)
    """Those that bind or change each name."""
    imported: dict[str, Name] = field(default_factory=dict)
    """A module of the harness has a blank name."""


class CodeGraph:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._modules: dict[str, Module] = {}

    @property
    def has_gaps(self) -> bool:
        """Whether the harness has a star import or a subpackage, which this does not follow."""
        stars = ("*" in self.module(file.stem).imported for file in self._folder.glob("*.py"))
        return any(stars) or any(self._folder.glob("[!.]*/*.py"))

    def module(self, name: str) -> Module:
        if name not in self._modules:
            self._modules[name] = _read(self._folder / f"{name}.py")
        return self._modules[name]

    def origin(self, dotted: str) -> Name:
        """Where `module.name` is defined, past any imports."""
        found, seen = Name(*dotted.rpartition(".")[::2]), set()
        while found not in seen and found.name in self.module(found.module).imported:
            seen.add(found)
            found = self.module(found.module).imported[found.name]
        return found

    def statements(self, name: Name) -> list[ast.stmt]:
        return self.module(name.module).statements.get(name.name, [])

    def uses(self, module: str, node: ast.AST, on_call: bool = False) -> Iterator[Use]:
        imported = self.module(module).imported
        match node:
            case ast.Attribute(ast.Name(alias), attribute) if (
                alias in imported and not imported[alias].name
            ):
                yield Use(self.origin(f"{imported[alias].module}.{attribute}"), on_call)
            case ast.Name(name):
                yield Use(self.origin(f"{module}.{name}"), on_call)
            case _:
                body = node.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) else []
                for child in ast.iter_child_nodes(node):
                    later = on_call or child in body or isinstance(node, ast.Lambda)
                    yield from self.uses(module, child, later)

    def reached(self, roots: Iterable[Name], but: Iterable[str] = ()) -> set[Use]:
        """All that the roots lead to, without going into the modules in `but`."""
        found = {Use(root, False) for root in roots}
        waiting, closed = [use.target for use in found], set(but)
        while waiting:
            name = waiting.pop()
            for statement in () if name.module in closed else self.statements(name):
                new = set(self.uses(name.module, statement)) - found
                found |= new
                waiting += [use.target for use in new]
        return found

    def excerpts(self, roots: Iterable[Name], but: Collection[str]) -> dict[str, str]:
        """By file, the definitions that the roots lead to."""
        needed: dict[str, set[ast.stmt]] = {}
        for name in sorted(use.target for use in self.reached(roots, but)):
            if name.module not in but and self.statements(name):
                needed.setdefault(name.module, set()).update(self.statements(name))
        return {f"{name}.py": _excerpt(self.module(name), own) for name, own in needed.items()}


def _excerpt(module: Module, wanted: set[ast.stmt]) -> str:
    """The whole file, if all of it is wanted."""
    if wanted >= {each for statements in module.statements.values() for each in statements}:
        return "\n".join(module.lines)
    pieces = []
    for statement in sorted(wanted, key=lambda each: each.lineno):
        first = min(each.lineno for each in [statement, *getattr(statement, "decorator_list", [])])
        while first > 1 and module.lines[first - 2].startswith("#"):
            first -= 1
        pieces.append("\n".join(module.lines[first - 1 : statement.end_lineno]) + "\n")
    return "\n\n".join(pieces)


def _read(file: Path) -> Module:
    try:
        return _parsed(file.read_text("utf-8-sig"))
    except (OSError, SyntaxError, ValueError):
        # The job that imports it says what is wrong.
        return Module()


@cache
def _parsed(source: str) -> Module:
    """Each remedy of a harness reads the same files."""
    tree = ast.parse(source)
    module = Module(source.split("\n"))
    for node in (each for each in ast.walk(tree) if isinstance(each, ast.ImportFrom)):
        for alias in node.names:
            origin = Name("." * (not node.level) + (node.module or ""), alias.name)
            module.imported[alias.asname or alias.name] = (
                origin if node.module else Name(alias.name, "")
            )
    for statement in tree.body:
        for name in _bound(statement):
            module.statements.setdefault(name, []).append(statement)
    return module


def _bound(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            yield node.name
        case ast.Name(name, ast.Store()) | ast.Subscript(ast.Name(name), _, ast.Store()):
            yield name
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _bound(child)
