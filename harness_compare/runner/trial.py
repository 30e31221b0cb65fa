"""One trial: an agent with clean state, its own session at the server, and what happens there.

A stimulus drives it: it asks and kills the agent, injects faults, decides, and waits for events.
"""

import asyncio
import importlib
import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any, Literal, TypeVar

from harness_compare.agents.activity import Activity, Queueing
from harness_compare.agents.agent import Agent, Job, Link
from harness_compare.errors import Unmeasurable
from harness_compare.results import events
from harness_compare.results.history import History
from harness_compare.results.story import invocation
from harness_compare.runner.deadline import NEGLIGIBLE_SECONDS, Deadline
from harness_compare.runner.recording import Recording
from harness_compare.runner.settings import Settings
from harness_compare.server import effects
from harness_compare.server.faults import Fault
from harness_compare.server.script import Script
from harness_compare.server.session import Serve, Session
from shared.contract import Decision, PendingCall
from shared.llm import markers

E = TypeVar("E", bound=events.Event)
MAX_ASKS = 10
"""A trial is stopped once approval has been asked this often for one call."""
_USES_MCP = ("say", "talk")
# Longer than the first back-off of common clients and engines.
_BACK_OFF_SECONDS = 2


async def approve(call: PendingCall) -> Decision:
    return Decision(call, approved=True)


class Trial:
    def __init__(self, name: str, agent: Agent, settings: Settings, recording: Recording) -> None:
        self.name, self.agent, self.settings, self.recording = name, agent, settings, recording
        self.history = History()
        self.session = Session(self.note, on_report=self._on_report)
        self.deadline = Deadline(agent.pids, self.note)
        self.approver: Callable[[PendingCall], Awaitable[Decision]] = approve
        self.blocking: dict[type[events.Reported], Callable[[], Awaitable[object]]] = {}
        """An agent that reports an event of one of these kinds waits for its function."""
        self.intercept: Callable[[events.Reported], Awaitable[None]] | None = None
        """Sees each report before it is recorded."""
        self.failing: dict[str, str] = {}
        """By tool, the error that it raises in place of its effect."""
        self.lingers = False
        """What a process has left to do after its end is watched, as after any payment."""
        self.streamed: bool | None = None
        self.keyed = False
        self.model: str | None = None
        """The name that a harness is given in place of the run's."""
        self.bodies_kept: int | None = None
        """Of later requests, only the size is recorded."""
        self.script = Script()
        """The model, once `follow_script` has made it so."""
        self._queueing = Queueing(agent.pids)
        self._lingering: set[int] = set()
        self._ended: set[int] = set()
        self._changed = asyncio.Event()
        self._obstacle: Unmeasurable | None = None

    @asynccontextmanager
    async def opened(self, serve: Serve) -> AsyncIterator[None]:
        """On leaving, nothing of the trial runs, and a failure to run is part of its history."""
        try:
            with serve(self.session) as url:
                link = Link(url, self.history, self.note, self._on_report, self._fails)
                async with self.agent.started(link):
                    try:
                        async with self.deadline.running(self.settings.deadline):
                            yield
                    except TimeoutError:
                        self.note(events.TimedOut(seconds=self.deadline.seconds))
                    finally:
                        self._expect_exits()
        except Unmeasurable as error:
            self.note(events.Aborted(error=str(error)))

    def note(self, event: E) -> E:
        if isinstance(event, events.Request) and len(self.history.calls) >= (
            self.bodies_kept or math.inf
        ):
            event.body = event.whole_body = None
        self.recording.add(self.name, event)
        self.history.add(event)
        self._changed.set()
        return event

    def allow(self, seconds: float) -> None:
        """A longer deadline from now on, unless the user has set one."""
        self.deadline.restart(self.settings.timeout or seconds)

    def marker(self, kind: markers.Kind, number: int = 1) -> str:
        return markers.make(kind, number, self.session.secret)

    def follow_script(self) -> None:
        if plan := self.history.plan:
            self.script.calls, self.script.voice = plan.calls, plan.voice
            self.session.identify = self.script.identify
        self.session.model = self.script

    def inject(self, fault: Fault) -> None:
        """It comes before those that are there already, such as a scenario's delay."""
        self.session.faults.insert(0, fault)

    async def ask(
        self,
        action: str,
        *,
        traced: bool = False,
        before_upgrade: bool = False,
        plain: bool = False,
        **arguments: Any,
    ) -> int:
        """Have the agent begin a `Job` in a new process, and give that process's number."""
        if action in _USES_MCP and not self.history.plan:
            # On the first request, this slow import would count against the client's timeout.
            await asyncio.to_thread(importlib.import_module, "harness_compare.server.warehouse")
        number = len(self.history.of(events.Launched)) + 1
        launched = self.note(events.Launched(process=number, action=action, arguments=arguments))
        traced = traced or self.settings.otel
        job = Job(
            number,
            action,
            arguments,
            self.streamed,
            self.keyed,
            traced,
            before_upgrade,
            plain,
            self.model,
        )
        process = await self.agent.ask(job)
        launched.import_seconds = process.import_seconds
        process.exit_code.add_done_callback(lambda code: self._on_exit(number, code.result()))
        return number

    async def run(self, action: str, **arguments: Any) -> None:
        await self.finish(await self.ask(action, **arguments))

    async def finish(self, process: int) -> None:
        await self.until(lambda: False, process)

    async def finishes_within(self, seconds: float, process: int) -> bool:
        with suppress(TimeoutError):
            async with Deadline(self.agent.pids, self.note).running(seconds):
                await self.finish(process)
                return True
        return False

    async def until(
        self, condition: Callable[[], object], process: int, *, or_idle: float = 0
    ) -> Literal["met", "idle", "ended"]:
        """Wait for something to be observed, or for the process to end or rest for so long."""
        rested = asyncio.ensure_future(self.rest(or_idle) if or_idle else asyncio.Future())
        rested.add_done_callback(lambda _: self._changed.set())
        try:
            while not condition():
                if self._obstacle:
                    raise self._obstacle
                if self.recording.is_full(self.name):
                    raise Unmeasurable("the agent sent more than one trial may record")
                if process in self._ended:
                    return "ended"
                if rested.done():
                    return "idle"
                self._changed.clear()
                await self._changed.wait()
            return "met"
        finally:
            rested.cancel()

    async def saw(self, kind: type[events.Event], process: int) -> bool:
        """Wait for an event. False if the process ends first."""
        return await self.until(lambda: self.history.of(kind), process) == "met"

    async def rest(self, seconds: float | None = None) -> None:
        """Until the agent has done all that it will do without us."""
        with self.deadline.excused("it never came to rest, so we could not go on"):
            await self.lull(seconds or self.agent.idle_seconds)
            # Starved of CPU, it may have missed a time limit of its own, and be waiting to retry.
            if (lost := self._queueing.seconds_lost()) > NEGLIGIBLE_SECONDS:
                self.note(events.Starved(seconds=round(lost, 1)))
                await asyncio.sleep(min(lost, _BACK_OFF_SECONDS))
                await self.lull(self.agent.idle_seconds)

    async def lull(self, seconds: float) -> None:
        await Activity(self.agent.pids).rest(seconds, lambda: len(self.history.events))

    async def kill(self) -> None:
        self.note(events.Killed(process=len(self.history.of(events.Launched))))
        self._expect_exits()
        await self.agent.kill()
        # Until the server has seen each held request hang up, so that none counts as answered.
        while not all(call.reply for call in self.history.calls):
            self._changed.clear()
            await self._changed.wait()

    def _expect_exits(self) -> None:
        self._ended.update(launched.process for launched in self.history.of(events.Launched))

    def _fails(self, tool: str) -> str | None:
        if error := self.failing.get(tool):
            self.note(events.Faulted(what=f"{tool} raises", whole=error))
        return error

    async def _on_report(self, event: events.Reported) -> dict[str, Any]:
        answer: dict[str, Any] = {}
        if self.intercept:
            await self.intercept(event)
        if isinstance(event, events.Effect):
            begun = events.EffectBegun(process=event.process, tool=event.tool)
            if not event.begun and (refused := await self._on_report(begun)):
                return refused
            earlier = self.history.effects()
            event, answer = effects.settle(event, earlier, self.marker("receipt", len(earlier) + 1))
        elif isinstance(event, events.Ending):
            # Where a payment is at stake, what the process has left to do is watched too.
            at_stake = (events.ApprovalAsked, events.Resuming, events.PolicyRaised)
            answer["linger"] = any(isinstance(each, at_stake) for each in self.history.events)
            answer["linger"] |= self.lingers or bool(self.history.plan and self.history.effects())
            (self._lingering if answer["linger"] else self._ended).add(event.process)
        self.note(event)
        try:
            if block := self.blocking.get(type(event)):
                await block()
            # Of a user's agent only one call fails, which its tool's name may not single out.
            if isinstance(event, events.EffectBegun) and not self.history.plan:
                answer |= {"refused": error} if (error := self._fails(event.tool)) else {}
            if isinstance(event, events.ApprovalAsked):
                asked = [invocation(each.call) for each in self.history.of(events.ApprovalAsked)]
                if asked.count(asked[-1]) >= MAX_ASKS:
                    raise Unmeasurable(f"approval was asked {MAX_ASKS} times for one call")
                aside = self.history.plan and not self.history.at_stake(event.call)
                decision = await (approve if aside else self.approver)(event.call)
                decided = self.note(events.Decided(**vars(decision)))
                answer.update(decided.model_dump(include={"approved", "reason", "edited"}))
        except Unmeasurable as error:
            # Raised where the stimulus waits. The agent gets no answer, and is killed.
            self._obstacle = error
            self._changed.set()
            await asyncio.Future()
        return answer

    def _on_exit(self, process: int, code: int) -> None:
        # A user's commands tell of their own end.
        if process not in self._ended | self._lingering and not self.history.plan:
            self.note(events.Crashed(process=process, code=code))
        self._ended.add(process)
        self._changed.set()
