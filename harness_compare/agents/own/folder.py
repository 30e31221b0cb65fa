"""The user's folder: its files, what is installed in it, and the secrets in and around it."""

import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from harness_compare.errors import BadInput

MAX_FILES = 200_000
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
        self.files: list[str] = []
        """Below the folder. As paths, those of a large repository would take 100 MB."""
        self.folders: list[str] = []
        self.installed: list[Path] = []
        self._linked: list[Path] = []
        for root, folders, files in os.walk(self.path):
            self._take_in(Path(root), folders, files)

    def _take_in(self, root: Path, folders: list[str], files: list[str]) -> None:
        self.folders.append(below := f"{root.relative_to(self.path)}/".removeprefix("./"))
        for path in [root / name for name in folders]:
            if path.is_symlink():
                self.files.append(below + path.name)
                self._linked.append(path.resolve())
            elif path.name in _INSTALLED or _is_environment(path):
                self.installed.append(path)
            elif path.name not in _LEFT_OUT:
                continue
            folders.remove(path.name)
        for name in files:
            if SECRET_FILE.match(name):
                self.secrets.append(root / name)
            else:
                self.files.append(below + name)
        if len(self.files) + len(self.folders) > MAX_FILES:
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
