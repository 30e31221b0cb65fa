"""How long a trial may take. Time that its agent queues for a core, or for us, does not count."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from harness_compare.agents.activity import Queueing
from harness_compare.errors import Unmeasurable
from harness_compare.results import events

NEGLIGIBLE_SECONDS = 0.5
_MOST_TIMES_THE_LIMIT = 5
_TICK_SECONDS = 0.25


class Deadline:
    def __init__(
        self, pids: Callable[[], list[int]], note: Callable[[events.Event], object]
    ) -> None:
        self.seconds = 0.0
        self._pids, self._note = pids, note
        self._timeout = asyncio.timeout(None)
        self._countdown: asyncio.Task[None] | None = None
        self._excuses: list[str] = []
        self._excuse: str | None = None
        """The one that held when the time ran out."""

    @asynccontextmanager
    async def running(self, seconds: float) -> AsyncIterator[None]:
        """Raises `TimeoutError`, or `Unmeasurable` if the agent never got that much time."""
        try:
            async with self._timeout:
                self.restart(seconds)
                yield
        except TimeoutError:
            if self._excuse:
                raise Unmeasurable(self._excuse) from None
            raise
        finally:
            self.stop()

    @contextmanager
    def excused(self, why: str) -> Iterator[None]:
        """If the time runs out in here, that is no hang of the agent's."""
        self._excuses.append(why)
        try:
            yield
        finally:
            self._excuses.remove(why)

    def restart(self, seconds: float) -> None:
        self.stop()
        self.seconds = seconds
        self._countdown = asyncio.create_task(self._count_down(Queueing(self._pids)))

    def stop(self) -> None:
        if self._countdown:
            self._countdown.cancel()

    async def _count_down(self, queueing: Queueing) -> None:
        last_moment = time.monotonic() + self.seconds * _MOST_TIMES_THE_LIMIT
        late = await _sleep(self.seconds)
        while (lost := max(late, queueing.seconds_lost())) > NEGLIGIBLE_SECONDS:
            if time.monotonic() + lost > last_moment:
                self._excuse = f"the machine was too busy to give it {self.seconds:g} s to run"
                break
            self._note(events.Starved(seconds=round(lost, 1)))
            late = await _sleep(lost)
        self._excuse = self._excuse or next(iter(self._excuses), None)
        self._timeout.reschedule(0)


async def _sleep(seconds: float) -> float:
    """Gives how much of that time our own loop was late, and so could not answer the agent."""
    late, end = 0.0, time.monotonic() + seconds
    while (now := time.monotonic()) < end:
        await asyncio.sleep(tick := min(_TICK_SECONDS, end - now))
        late += min(time.monotonic(), end) - now - tick
    return late
