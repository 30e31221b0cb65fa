"""Holds replies back, which proves what is in flight at once without any sleep."""

import asyncio
from collections.abc import Callable

from comparison.running.host import Process
from comparison.running.trial import Trial
from shared.llm.faults import Answer
from shared.llm.session import ModelCall


class Hold:
    def __init__(self, trial: Trial, applies: Callable[[ModelCall], bool]) -> None:
        self._trial = trial
        self._applies = applies
        self._inner = trial.session.intercept
        self._open = asyncio.Event()
        self.held: set[int | None] = set()
        """The subtasks whose replies are held."""
        trial.session.intercept = self._intercept

    async def gather(self, count: int, process: Process) -> str:
        """Wait until `count` are held, or at least one is and no more are coming."""
        if await self._trial.until(lambda: self.held, process) == "ended":
            return "ended"
        waited = await self._trial.until(lambda: len(self.held) >= count, process, or_idle=True)
        return "all arrived" if waited == "met" else waited

    def release(self, why: str, *, hold_next: bool = False) -> None:
        if self.held:
            self._trial.note("released", held=len(self.held), why=why)
        self.held.clear()
        self._open.set()
        if hold_next:
            self._open = asyncio.Event()

    async def _intercept(self, call: ModelCall, answer: Answer) -> Answer:
        if self._applies(call) and not self._open.is_set():
            self.held.add(call.subtask)
            await self._open.wait()
        return await self._inner(call, answer)


def hold_workers(trial: Trial) -> Hold:
    return Hold(trial, lambda call: call.role == "worker")
