"""After its answer, a process does what it has left to do, as it would in a server that stays up.

Timers are brought forward, so a long one costs no waiting. A thread that is at work or asleep, and
a child process, are waited for.
"""

import asyncio
import os
import sys
import threading
from contextlib import suppress
from itertools import islice
from traceback import walk_stack
from types import FrameType

_POLL_SECONDS = 0.01
# Three seconds. They are counted and not timed, so that a busy machine makes them last longer.
_MOST_POLLS = 300
# Where the pools of the standard library and of anyio wait for work, and a timer for its time.
_IDLE = {"_worker", "WorkerThread.run", "Timer.run"}
# Each step doubles the time that has passed, up to a day and a half.
_STEPS_AHEAD = [0.125 * 2**step for step in range(21)]


async def linger() -> None:
    loop = asyncio.get_running_loop()
    clock, polls_left = loop.time, _MOST_POLLS
    for ahead in _STEPS_AHEAD:
        loop.time = lambda ahead=ahead: clock() + ahead  # type: ignore[method-assign, misc]
        # A timer wakes a task, which may wake another.
        for _ in range(5):
            await asyncio.sleep(0)
        for timer in threading.enumerate():
            if (
                isinstance(timer, threading.Timer)
                and timer.interval <= ahead
                and not timer.finished.is_set()
            ):
                timer.cancel()
                threading.Thread(
                    target=timer.function, args=timer.args, kwargs=timer.kwargs
                ).start()
        while polls_left and _at_work():
            polls_left -= 1
            await asyncio.sleep(_POLL_SECONDS)


def _at_work() -> bool:
    frames = sys._current_frames()
    del frames[threading.get_ident()]
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
        return True
    return not all(map(_waits_for_others, frames.values()))


def _waits_for_others(frame: FrameType) -> bool:
    """Whether a thread can go on only when another gives it something to do."""
    name, *callers = (each.f_code.co_qualname for each, _ in islice(walk_stack(frame), 3))
    if name == "Condition.wait" or name.endswith("Selector.select"):
        return frame.f_locals["timeout"] in (None, -1) or not _IDLE.isdisjoint(callers)
    return name in _IDLE
