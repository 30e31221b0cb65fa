"""Ends processes of ours, and waits until they are gone."""

import asyncio
import os
import signal
import time
from contextlib import suppress

import psutil

from harness_compare import janitor
from harness_compare.agents.activity import family

_EXIT_SECONDS = 5
_POLL_SECONDS = 0.005


async def kill_all(processes: list[asyncio.subprocess.Process]) -> None:
    """Returns once their children are gone too: one that lingers can block a restart."""
    alive = [process.pid for process in processes if process.returncode is None]
    for pid in alive:
        # Stopped, it cannot fork a child that we would miss.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGSTOP)
    members = family(alive)
    for process in processes:
        janitor.kill_tree(process.pid)
    give_up = time.monotonic() + _EXIT_SECONDS
    while any(map(lives, members)) and time.monotonic() < give_up:
        await asyncio.sleep(_POLL_SECONDS)


def lives(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


async def interrupt(process: asyncio.subprocess.Process) -> None:
    """SIGTERM first, since no clean-up follows a set-up that did not finish."""
    try:
        with suppress(ProcessLookupError, PermissionError, TimeoutError):
            os.killpg(process.pid, signal.SIGTERM)
            await asyncio.wait_for(process.wait(), _EXIT_SECONDS)
    finally:
        await kill_all([process])
    await process.wait()
