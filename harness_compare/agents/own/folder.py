"""The user's folder: the secrets in it, the functions that it defines, and copies of it."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain
from pathlib import Path

from harness_compare.errors import BadInput

MAX_FILES = 200_000
MAX_COPIED_BYTES = 500 * 2**20
_MAX_NAMESAKES = 20
SECRET_FILE = re.compile(r"(?!.*\.(example|sample|template|dist)$)(\.env([._-].+|rc)?|.+\.env)$")
_INSTALLED = {"node_modules", ".tox", ".nox"}
_MARKS_AN_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_LEFT_OUT = {".git", "__pycache__", ".mypy_cache", ".ruff_cache", ".pytest_cache"}
_CREDENTIALS = """.aws .azure .config/gcloud .config/gh .docker/config.json .git-credentials .kube
    .netrc .npmrc .pgpass .pypirc .ssh .claude/.credentials.json .codex/auth.json""".split()  # noqa: SIM905


def _is_environment(path: Path) -> bool:
    return any(os.access(path / mark, os.F_OK) for mark in _MARKS_AN_ENVIRONMENT)


def _is_file_or_pipe(path: Path) -> bool:
    """A password manager serves a .env through a named pipe."""
    return os.access(path, os.F_OK) and not path.is_dir()


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.secrets: list[Path] = []
        self._files: list[str] = []
        """Below the folder. As paths, those of a large repository would take 100 MB."""
        self._folders: list[str] = []
        self._installed: list[Path] = []
        self._linked: list[Path] = []
        for root, folders, files in os.walk(self.path):
            self._take_in(Path(root), folders, files)

    def _take_in(self, root: Path, folders: list[str], files: list[str]) -> None:
        self._folders.append(below := f"{root.relative_to(self.path)}/".removeprefix("./"))
        for path in [root / name for name in folders]:
            if path.is_symlink():
                self._files.append(below + path.name)
                self._linked.append(path.resolve())
            elif path.name in _INSTALLED or _is_environment(path):
                self._installed.append(path)
            elif path.name not in _LEFT_OUT:
                continue
            folders.remove(path.name)
        for name in files:
            if SECRET_FILE.match(name):
                self.secrets.append(root / name)
            else:
                self._files.append(below + name)
        if len(self._files) + len(self._folders) > MAX_FILES:
            raise BadInput(
                f"{self.path} holds over {MAX_FILES:,} files. Run this from the agent's own folder."
            )

    @cached_property
    def secrets_outside(self) -> list[Path]:
        """Those where a search from here ends up, and where tools keep their credentials."""
        found = [path for path in self.secrets if path.is_symlink()]
        for place in {*self.path.parents, *self._linked, Path.home()} - {self.path}:
            # A folder that cannot be listed may still be passed through.
            names = {".env"}
            with suppress(OSError):
                names |= {p.name for p in place.iterdir() if SECRET_FILE.match(p.name)}
            found += [place / name for name in names if _is_file_or_pipe(place / name)]
        found += [Path.home() / name for name in _CREDENTIALS]
        return [Path(os.path.realpath(path)) for path in found]

    def copy_to(self, target: Path) -> None:
        """What is installed in it is linked, and not copied."""
        left, hidden = MAX_COPIED_BYTES, tuple(f"{path}/" for path in self.secrets_outside)
        for folder in self._folders:
            (target / folder).mkdir()
        for path in self.secrets:
            (target / path.relative_to(self.path)).touch()
        for path in chain(self._installed, map(self.path.joinpath, self._files)):
            copy, real = target / path.relative_to(self.path), Path(os.path.realpath(path))
            if f"{real}/".startswith(hidden):
                continue
            if path.is_symlink() and real.is_relative_to(self.path):
                copy.symlink_to(os.path.relpath(real, path.parent))
            elif path.is_dir():
                copy.symlink_to(real)
            elif path.is_file() and os.access(path, os.R_OK):
                if (left := left - path.stat().st_size) < 0:
                    raise BadInput(
                        f"{self.path} holds over {MAX_COPIED_BYTES // 2**20} MB, and on this "
                        "system each trial needs a copy of it."
                    )
                shutil.copy2(path, copy)

    def source_of(self, module: str) -> Iterator[Path]:
        """The files that may be this module, or this path."""
        stem = module.removesuffix(".py") if module.endswith(".py") else module.replace(".", "/")
        endings = (f"/{stem.removeprefix('./')}.py", f"/{stem}/__init__.py")
        return (self.path / name for name in self._files if f"/{name}".endswith(endings))

    def functions(self, names: Iterable[str]) -> dict[str, list[str]]:
        """Where Python functions of these names are defined, each as `path.py:name`.

        A name that is all over a large repository says nothing, and is found nowhere.
        """
        found: dict[str, list[str]] = {name: [] for name in names}
        pattern = re.compile(
            rf"^[ \t]*(?:async +)?def +({'|'.join(map(re.escape, found))})\b", re.M
        )
        for file in (file for file in self._files if found and file.endswith(".py")):
            with suppress(OSError):
                # Reading a named pipe would never end.
                text = (
                    path.read_text("utf-8", "replace")
                    if (path := self.path / file).is_file()
                    else ""
                )
                for name in set(pattern.findall(text)):
                    found[name].append(f"{file}:{name}")
        return {name: places * (len(places) <= _MAX_NAMESAKES) for name, places in found.items()}
