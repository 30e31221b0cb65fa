"""A user's own commands and service, as the agent of one trial."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from harness_compare.agents.agent import Job, Link, Process
from harness_compare.agents.logs import Log
from harness_compare.agents.own.errand import Errand
from harness_compare.agents.own.grounds import Grounds
from harness_compare.agents.own.premises import Premises
from harness_compare.agents.own.profile import Profile
from harness_compare.agents.own.sightings import Sightings
from harness_compare.agents.own.talk import Talk
from harness_compare.errors import Unmeasurable
from harness_compare.results import events
from harness_compare.results.plan import Plan


class CommandAgent:
    idle_seconds = 0.25
    switches_streaming = False

    def __init__(self, profile: Profile, plan: Plan, grounds: Grounds, log: Log) -> None:
        self.name = profile.file.name
        self.given: dict[str, Any] = {"real_engine": True, "plan": plan}
        self._profile, self._plan, self._log = profile, plan, log
        self._premises, self._forks = Premises(profile, grounds), grounds.forks
        self._errands: list[asyncio.Task[None]] = []
        self._pids: list[int] = []

    @asynccontextmanager
    async def started(self, link: Link) -> AsyncIterator[None]:
        self._link = link
        self._seen = Sightings(self._profile, self._plan, link, self._forks.give_up)
        async with self._premises.opened(link.url, self._seen, self._log):
            self._pids = [self._premises.machine.pid]
            try:
                yield
            finally:
                await self.kill()
            # Whatever ran after the last command's end, or was killed, is not yet accounted for.
            problem = self._seen.problem or self._premises.tripwires.problem
            if problem and not link.history.first(events.Aborted):
                raise Unmeasurable(problem)
            if link.history.finished:
                await self._premises.teach_forks()

    async def ask(self, job: Job) -> Process:
        self._premises.watch_store = bool(job.arguments.get("watch_store"))
        self._premises.watch_output = bool(job.arguments.get("watch_output"))
        await self._premises.start_service()
        errand = (
            Talk(job, self._profile.commands, self._link, self._premises)
            if job.action == "talk"
            else Errand(job, self._profile, self._plan, self._link, self._premises, self._seen)
        )
        self._errands.append(task := asyncio.create_task(self._perform(errand)))
        ended: asyncio.Future[int] = asyncio.Future()
        task.add_done_callback(lambda _: ended.set_result(0))
        return Process(self._pids[0], ended)

    async def kill(self) -> None:
        errands, self._errands = self._errands, []
        for errand in errands:
            errand.cancel()
        await self._premises.kill()
        self._seen.note_kill()
        for outcome in await asyncio.gather(*errands, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    def pids(self) -> list[int]:
        # We are at work whenever we look, so a command that is yet to start is not taken for idle.
        return [os.getpid()] if self._premises.starting else self._pids

    async def _perform(self, errand: Errand | Talk) -> None:
        try:
            await errand.perform()
        except Unmeasurable as error:
            self._link.note(events.Aborted(error=str(error)))
