"""Tells whether processes are at work or waiting, however busy the machine is."""

import asyncio
import os
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

import psutil

SAMPLE_SECONDS = 0.02


def linux_threads(pid: int) -> Iterator[str]:
    """The /proc folder of each thread of a process and of its descendants."""
    with suppress(OSError):
        for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
            yield (folder := f"/proc/{pid}/task/{thread}")
            for child in _read(f"{folder}/children").split():
                yield from linux_threads(int(child))


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(4096) or b""
    except OSError:
        return b""


def family(pids: Iterable[int]) -> list[psutil.Process]:
    members = []
    for pid in pids:
        with suppress(psutil.Error):
            members += [process := psutil.Process(pid), *process.children(recursive=True)]
    return members


def idle_cores() -> int:
    """At this instant, and below zero if threads queue. Only Linux tells: elsewhere it is zero."""
    if not (load := _read("/proc/loadavg").split()):
        return 0
    others_runnable = int(load[3].partition(b"/")[0]) - 1
    return (os.cpu_count() or 1) - others_runnable


class Queueing:
    """How long processes were ready to run and had no core. Only Linux tells."""

    def __init__(self, pids: Callable[[], Iterable[int]]) -> None:
        self._pids = pids
        self._waited = self._by_thread()

    def seconds_lost(self) -> float:
        """Since it was last asked. Threads wait side by side, so a process counts its worst."""
        before, self._waited = self._waited, self._by_thread()
        worst: dict[str, float] = defaultdict(float)
        for thread, seconds in self._waited.items():
            process = thread.partition("/task/")[0]
            worst[process] = max(worst[process], seconds - before.get(thread, 0))
        return sum(worst.values())

    def _by_thread(self) -> dict[str, float]:
        threads = (thread for pid in self._pids() for thread in linux_threads(pid))
        counters = {thread: _read(f"{thread}/schedstat").split() for thread in threads}
        return {thread: int(own[1]) / 1e9 for thread, own in counters.items() if own}


class Activity:
    def __init__(self, pids: Callable[[], Iterable[int]]) -> None:
        self._pids = pids
        self._cpu_seconds = -1.0

    def busy(self) -> bool:
        if psutil.LINUX:
            # A thread that is starved of CPU is still runnable, so it counts as busy.
            threads = (thread for pid in self._pids() for thread in linux_threads(pid))
            return any(_read(f"{t}/stat").rpartition(b") ")[2][:1] in (b"R", b"D") for t in threads)
        before, self._cpu_seconds = self._cpu_seconds, 0.0
        for process in family(self._pids()):
            with suppress(psutil.Error):
                self._cpu_seconds += sum(process.cpu_times()[:2])
        return abs(self._cpu_seconds - before) > SAMPLE_SECONDS / 20

    async def rest(self, seconds: float, progress: Callable[[], int]) -> None:
        """Return once the processes have mostly rested for this long, and made no progress.

        Mostly, since a framework that polls wakes now and then without getting anywhere.
        """
        samples = max(3, round(seconds / SAMPLE_SECONDS))
        window: deque[bool] = deque(maxlen=samples)
        seen = progress()
        while len(window) < samples or sum(window) > samples // 4 or window[-1] or window[-2]:
            await asyncio.sleep(SAMPLE_SECONDS)
            if progress() != seen:
                seen = progress()
                window.clear()
            window.append(self.busy())
