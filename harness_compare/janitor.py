"""Leaves no process or scratch file behind, even when this program is killed.

Every process that we start inherits a mark in its environment. A small watcher holds a pipe from
us; when the pipe closes, it kills whatever carries the mark, and runs the clean-ups that are due.
"""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

_VARIABLE = "HARNESS_COMPARE_RUN"
MARK = {_VARIABLE: secrets.token_hex(8)}
_DUE = ".due"
_PATIENCE_SECONDS = 10


@contextmanager
def guarded_scratch() -> Iterator[Path]:
    """A scratch folder. On leaving, it is removed and every marked process is killed."""
    scratch = Path(tempfile.gettempdir()).resolve() / f"harness-compare-{MARK[_VARIABLE]}"
    # A shell waits for the pipe, so that Python starts only if there is something to clean up.
    clean_up = [sys.executable, "-I", __file__, MARK[_VARIABLE], str(scratch)]
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", 'read _; exec "$@"', "-", *clean_up],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with watcher:
        scratch.mkdir(mode=0o700)
        try:
            yield scratch
        finally:
            sweep(MARK[_VARIABLE], scratch)
            watcher.kill()


def clean_up_if_stopped(scratch: Path, **command: Any) -> Path:
    """`command` is for `subprocess.run`. Removing the file that this gives calls it off."""
    order = scratch / f"{secrets.token_hex(8)}{_DUE}"
    order.touch(0o600)
    order.write_text(json.dumps(command, default=str))
    return order


def kill_tree(pid: int) -> None:
    """SIGKILL a process group of ours, and any descendants that have left it."""
    descendants = []
    # At once, since finding the descendants takes long enough for a write to land.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGSTOP)
    with suppress(psutil.Error):
        if _may_have_children(pid):
            descendants = psutil.Process(pid).children(recursive=True)
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()


def _may_have_children(pid: int) -> bool:
    """Most have none, which Linux tells at once. Finding them reads every process there is."""
    try:
        threads = Path(f"/proc/{pid}/task").iterdir()
        return any((thread / "children").read_bytes() for thread in threads)
    except OSError:
        return True


def sweep(mark: str, scratch: Path) -> None:
    killed = []
    # Again until none is left: one may have forked just before it was killed.
    while marked := [process for process in psutil.process_iter() if _carries(process, mark)]:
        for process in marked:
            with suppress(psutil.Error):
                # A child that was given a clean environment carries no mark.
                for member in (*process.children(recursive=True), process):
                    killed.append(member)
                    with suppress(psutil.Error):
                        member.kill()
    if orders := list(scratch.glob(f"*{_DUE}")):
        # A database will not touch its files while its last process still has an id.
        psutil.wait_procs(killed, _PATIENCE_SECONDS)
    for order in orders:
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            command = json.loads(order.read_bytes())
            subprocess.run(**command, input=b"", capture_output=True, timeout=_PATIENCE_SECONDS)
    shutil.rmtree(scratch, ignore_errors=True)


def _carries(process: psutil.Process, mark: str) -> bool:
    try:
        return process.environ().get(_VARIABLE) == mark
    except (psutil.Error, OSError):
        return False


if __name__ == "__main__":
    sweep(sys.argv[1], Path(sys.argv[2]))
