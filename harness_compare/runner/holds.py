"""Holds replies back, which proves what is in flight at once without any sleep."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from harness_compare.results.events import Released
from harness_compare.runner.trial import Trial
from harness_compare.server.faults import Answer, ModelCall


class Hold:
    def __init__(self, trial: Trial, applies: Callable[[ModelCall], bool]) -> None:
        self._trial = trial
        self._applies = applies
        self._open = asyncio.Event()
        self.held: set[int | None] = set()
        """The subtasks whose replies are held."""
        self._waiting: list[int | None] = []
        """Likewise, but for those whose client has hung up, as at a time limit of its own."""
        trial.inject(self._hold)

    async def gather(self, count: int, process: int, grace: float = 0) -> str:
        """Wait until `count` are held, or at least one is and no more are coming.

        Those that have not come by then get `grace` seconds more.
        """

        def all_arrived() -> bool:
            return len(self.held.intersection(self._waiting)) >= count

        trial = self._trial
        if await trial.until(lambda: self.held, process) == "ended":
            return "ended"
        waited = await trial.until(all_arrived, process, or_idle=trial.agent.idle_seconds)
        if waited == "idle" and grace:
            with suppress(TimeoutError):
                await asyncio.wait_for(trial.until(all_arrived, process), grace)
            return await self.gather(count, process)
        return "all arrived" if waited == "met" else waited

    def release(self, why: str, *, hold_next: bool = False) -> None:
        if self.held:
            self._trial.note(Released(held=len(self.held), why=why))
        self.held.clear()
        self._open.set()
        if hold_next:
            self._open = asyncio.Event()

    async def _hold(self, call: ModelCall, answer: Answer) -> Answer:
        if self._applies(call) and not self._open.is_set():
            self.held.add(subtask := call.asker.subtask)
            self._waiting.append(subtask)
            try:
                await self._open.wait()
            finally:
                self._waiting.remove(subtask)
        return answer


def hold_workers(trial: Trial) -> Hold:
    return Hold(trial, lambda call: call.asker.role == "worker")
