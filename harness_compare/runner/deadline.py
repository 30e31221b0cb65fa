"""How long a trial may take. Time that its agent spends queuing for a core does not count."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from harness_compare.agents.activity import Queueing
from harness_compare.errors import Unmeasurable
from harness_compare.results import events

_MOST_TIMES_THE_LIMIT = 5
_NEGLIGIBLE_SECONDS = 0.5


class Deadline:
    def __init__(
        self, pids: Callable[[], list[int]], note: Callable[[events.Event], object]
    ) -> None:
        self.seconds = 0.0
        self._pids, self._note = pids, note
        self._timeout = asyncio.timeout(None)
        self._countdown: asyncio.Task[None] | None = None
        self._too_busy = False

    @asynccontextmanager
    async def running(self, seconds: float) -> AsyncIterator[None]:
        """Raises `TimeoutError`, or `Unmeasurable` if the agent never got that much time."""
        try:
            async with self._timeout:
                self.restart(seconds)
                yield
        except TimeoutError:
            if self._too_busy:
                busy = f"the machine was too busy to give it {self.seconds:g} s to run"
                raise Unmeasurable(busy) from None
            raise
        finally:
            self.stop()

    def restart(self, seconds: float) -> None:
        self.stop()
        self.seconds = seconds
        self._countdown = asyncio.create_task(self._count_down(Queueing(self._pids)))

    def stop(self) -> None:
        if self._countdown:
            self._countdown.cancel()

    async def _count_down(self, queueing: Queueing) -> None:
        last_moment = time.monotonic() + self.seconds * _MOST_TIMES_THE_LIMIT
        await asyncio.sleep(self.seconds)
        while (lost := queueing.seconds_lost()) > _NEGLIGIBLE_SECONDS:
            if time.monotonic() + lost > last_moment:
                self._too_busy = True
                break
            self._note(events.Starved(seconds=round(lost, 1)))
            await asyncio.sleep(lost)
        self._timeout.reschedule(0)
