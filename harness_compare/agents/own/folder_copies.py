"""Copies of the user's folder, for a system that cannot lay a throwaway layer over it.

A large one is slow to copy. So a trial gets the copy of an earlier one, with all changes undone.
"""

import os
import secrets
import shutil
import stat
import time
from collections import deque
from pathlib import Path

from harness_compare.agents.own.folder import Folder
from harness_compare.errors import BadInput

MAX_BYTES = 500 * 2**20
_FOLDER_MODE = 0o755


class FolderCopies:
    def __init__(self, folder: Folder, scratch: Path) -> None:
        self._folder, self._scratch = folder, scratch
        self._folders = set(folder.folders)
        self._lent: dict[Path, int] = {}
        """When each was ready."""
        self._spare: deque[tuple[Path, int]] = deque()

    def lend(self, target: Path) -> None:
        try:
            spare, ready = self._spare.pop()
            intact = self._keep_intact(spare.rename(target), "", ready)
        except (IndexError, OSError):  # There is none, or its agent has locked us out of it.
            shutil.rmtree(target, ignore_errors=True)
            intact = set()
        self._fill(target, intact)
        self._lent[target] = time.time_ns()

    def take_back(self, target: Path) -> None:
        if (ready := self._lent.pop(target, None)) and target.is_dir() and not target.is_symlink():
            self._spare.append((target.rename(self._scratch / secrets.token_hex(8)), ready))

    def _keep_intact(self, copy: Path, below: str, ready: int) -> set[str]:
        """Removes all but the files that are still as the originals are, and gives those."""
        intact = set()
        (copy / below).chmod(_FOLDER_MODE)
        for entry in list(os.scandir(copy / below)):
            name, found = below + entry.name, entry.stat(follow_symlinks=False)
            if not stat.S_ISDIR(found.st_mode):
                # No program can set the time of a change. A move of its folder leaves that alone.
                if found.st_ctime_ns <= ready and _stamp(found) == self._stamp_of(name):
                    intact.add(name)
                else:
                    (copy / name).unlink()
            elif f"{name}/" in self._folders:
                intact |= self._keep_intact(copy, f"{name}/", ready)
            else:
                shutil.rmtree(entry)
        return intact

    def _stamp_of(self, name: str) -> object:
        try:
            return _stamp((self._folder.path / name).stat())
        except OSError:
            return None

    def _fill(self, target: Path, intact: set[str]) -> None:
        """What is installed in it is linked, and not copied."""
        folder, left = self._folder, MAX_BYTES
        hidden = tuple(f"{path}/" for path in folder.secrets_outside)
        for name in folder.folders:
            (target / name).mkdir(_FOLDER_MODE, exist_ok=True)
        for path in folder.secrets:
            (target / path.relative_to(folder.path)).touch()
        for path in folder.installed:
            if not f"{path}/".startswith(hidden):
                (target / path.relative_to(folder.path)).symlink_to(path)
        for name in (name for name in folder.files if name not in intact):
            path, copy = folder.path / name, target / name
            real = Path(os.path.realpath(path)) if (is_link := path.is_symlink()) else path
            if f"{real}/".startswith(hidden):
                continue
            if is_link and real.is_relative_to(folder.path):
                copy.symlink_to(os.path.relpath(real, path.parent))
            elif is_link and path.is_dir():
                copy.symlink_to(real)
            elif path.is_file() and os.access(path, os.R_OK):
                if (left := left - path.stat().st_size) < 0:
                    raise BadInput(
                        f"{folder.path} holds over {MAX_BYTES // 2**20} MB, and on this "
                        "system each trial needs a copy of it."
                    )
                shutil.copy2(path, copy)


def _stamp(found: os.stat_result) -> object:
    return found.st_mode, found.st_size, found.st_mtime_ns
