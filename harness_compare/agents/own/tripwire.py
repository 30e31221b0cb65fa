"""Tells when the file of an effect is run unwatched, however that Python was started.

A trial's own view of the file gets a statement that leaves a mark, and our witness takes it out
as it compiles the file. So the mark is left only by a Python without the witness, or by a copy.
"""

import ast
import codecs
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from harness_compare.agents.own.isolation import Isolation
from harness_compare.agents.own.sightings import NOT_SEEN

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Tripwires:
    """Those of the trial whose own folder is `root`."""

    def __init__(self, isolation: Isolation, root: Path) -> None:
        self._isolation, self._root, self._mark = isolation, root, root / "unwatched"
        mark = str(isolation.seen_as(root) / self._mark.name)
        self.statement = f"__import__('io').open({mark!a}, 'a').close(); "
        self._names: list[str] = []

    def lay(self, sources: Iterable[Path]) -> dict[str, str]:
        """Gives what to put in the place of each file that the trial has no copy of."""
        folder, copy, replaced = self._isolation.folder.path, self._root / "folder", {}
        for number, source in enumerate(sorted(filter(Path.is_file, sources))):
            target = source.is_relative_to(folder) and copy / source.relative_to(folder)
            # What is installed in the folder is only linked from its copy.
            if not (
                target and target.is_file() and target.resolve().is_relative_to(copy.resolve())
            ):
                replaced[str(source)] = str(target := self._root / f"source-{number}")
            target.unlink(missing_ok=True)
            target.write_bytes(_wired(source.read_bytes(), self.statement.encode()))
            shutil.copymode(source, target)
            self._names.append(source.name)
        return replaced

    def reset(self) -> None:
        self._mark.unlink(missing_ok=True)

    @property
    def problem(self) -> str | None:
        if not self._mark.exists():
            return None
        return (
            f"{NOT_SEEN}, which runs {' or '.join(self._names)} as a copy or without our hook, "
            "as under `python -I`, `-E` or `-S`, or with a cleared environment"
        )


def _wired(source: bytes, wire: bytes) -> bytes:
    """Before the first statement that does something, and on its line if that can hold two."""
    source, first = source.removeprefix(codecs.BOM_UTF8), None
    with suppress(SyntaxError, ValueError):  # It may be for a later Python than ours.
        first = next(filter(_does_something, ast.parse(source).body), None)
    if not first:
        return source + b"\n" + wire + b"\n"
    at = sum(map(len, source.splitlines(keepends=True)[: first.lineno - 1])) + first.col_offset
    is_compound = hasattr(first, "body") or isinstance(first, ast.Match)
    return source[:at] + wire + b"\n" * is_compound + source[at:]


def _does_something(node: ast.stmt) -> bool:
    """A docstring and an import from `__future__` must stay first."""
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
    return not (is_text or is_future or isinstance(node, _DEFINITIONS))
