"""One trial: a fresh store, server address and services, and the processes run against them.

A stimulus drives it: it starts and kills processes, holds and changes replies, and decides.
"""

import asyncio
import json
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, Literal

from comparison.errors import Unmeasurable
from comparison.evidence.history import Event, History
from comparison.evidence.story import OUR_SCOPE
from comparison.running import sandbox
from comparison.running.activity import Activity
from comparison.running.bench import Bench
from comparison.running.host import Process, hosting
from comparison.running.recording import Recording
from comparison.running.services import Services
from shared.llm import markers
from shared.llm.conversation import BadRequest
from shared.llm.session import Session
from shared.llm.wire import Body

Handler = Callable[[Event], Awaitable[Body | None]]
Waited = Literal["met", "idle", "ended"]

_LAST_WORDS = {"finished": (), "failed": ("error",), "missing": ("entry",)}
_FROM_HARNESS: dict[str, tuple[str, ...]] = {
    **_LAST_WORDS,
    "effect": ("tool", "arguments"),
    "approval_asked": ("call",),
    **dict.fromkeys(["resuming", "policy_raised", "cancel_ready", "cancelled"], ()),
    **dict.fromkeys(["lap_started", "lap_ended"], ()),
}


class Trial:
    def __init__(self, bench: Bench, recording: Recording, name: str, remedy: str | None) -> None:
        self.bench = bench
        self.settings = bench.settings
        self.history = History()
        self.session = Session(self._record, on_event=self._on_event, on_traces=bench.on_traces)
        self.handlers: dict[str, Handler] = {}
        """By kind of event. The harness is blocked until its handler returns."""
        self.traced = bench.settings.otel
        self.bodies_kept: int | None = None
        """Of later requests, only the size is recorded."""
        self.deadline = asyncio.timeout(None)
        self._recording = recording
        self._name = name
        self._remedy = remedy
        self._folder = Path(tempfile.mkdtemp(dir=bench.program.scratch))
        self._services = Services(bench.engine, bench.program, self._folder, recording.log)
        self._processes: list[Process] = []
        self._ended: set[int] = set()
        self._changed = asyncio.Event()
        self._exits = AsyncExitStack()
        self._url = ""
        self._allowed = 0.0
        self._obstacle: Unmeasurable | None = None

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """On leaving, nothing of the trial runs, and a failure to run is part of its history."""
        try:
            async with self._services.reserved(), self._exits:
                self._url = self._exits.enter_context(self.bench.server.open(self.session))
                try:
                    async with self.deadline:
                        self.restart_clock()
                        yield
                except TimeoutError:
                    self.note("deadline", seconds=self._allowed)
                finally:
                    await self._stop(self._processes)
        except Unmeasurable as error:
            self.note("aborted", error=str(error))

    def restart_clock(self, default_seconds: float | None = None) -> None:
        self._allowed = self.settings.timeout or default_seconds or self.settings.deadline
        self.deadline.reschedule(asyncio.get_running_loop().time() + self._allowed)

    def note(self, kind: str, /, **data: Any) -> Event:
        event = self._recording.add(self._name, kind, data)
        self.history.add(event)
        self._changed.set()
        return event

    def marker(self, kind: markers.Kind, number: int = 1) -> str:
        return markers.make(kind, number, self.session.secret)

    def pids(self) -> list[int]:
        alive = [process.pid for process in self._processes if not process.exit_code.done()]
        return alive + self._services.pids

    async def launch(
        self, action: str, *, pinned: bool = False, plain: bool = False, **arguments: Any
    ) -> Process:
        """Start an action of `shared.worker.actions` in a new process.

        A `plain` one is a fresh, untuned interpreter. A `pinned` one ignores `--with`.
        """
        await self._services.start()
        program = (pinned and self.bench.pinned) or self.bench.program
        host = None if pinned or plain else self.bench.host
        fork = host is not None
        if host is None:
            fresh = hosting(program, self._recording.log, tuned=not plain)
            host = await self._exits.enter_async_context(fresh)
        number = len(self._processes) + 1
        timing = {"import_seconds": host.import_seconds} if plain else {}
        self.note("launched", process=number, action=action, arguments=arguments, **timing)
        job = self._write_job(number, action, arguments)
        process = await host.start(job, self._recording.log, fork=fork)
        self._processes.append(process)
        process.exit_code.add_done_callback(lambda code: self._on_exit(number, code.result()))
        return process

    async def run(self, action: str, **arguments: Any) -> None:
        await self.finish(await self.launch(action, **arguments))

    async def finish(self, process: Process) -> None:
        await self.until(lambda: False, process)

    async def until(
        self, condition: Callable[[], object], process: Process, *, or_idle: bool = False
    ) -> Waited:
        """Wait for something to be observed, or for the process to end or come to rest."""
        rested = asyncio.ensure_future(self.rest() if or_idle else asyncio.Future())
        rested.add_done_callback(lambda _: self._changed.set())
        try:
            while not condition():
                if self._obstacle:
                    raise self._obstacle
                if self._recording.full:
                    raise Unmeasurable("the harness sent more than one case may record")
                if self._processes.index(process) + 1 in self._ended:
                    return "ended"
                if rested.done():
                    return "idle"
                self._changed.clear()
                await self._changed.wait()
            return "met"
        finally:
            rested.cancel()

    async def rest(self, seconds: float | None = None) -> None:
        seconds = seconds or self.bench.program.harness.manifest.idle_seconds
        await Activity(self.pids).rest(seconds, lambda: len(self.history.events))

    async def kill(self, process: Process) -> None:
        """SIGKILL the process and the services under it, as when their machine dies."""
        self.note("killed", process=self._processes.index(process) + 1)
        await self._stop([process])
        # Until the server has seen each held request hang up, so that none counts as answered.
        while not all(call.reply for call in self.history.calls):
            self._changed.clear()
            await self._changed.wait()

    async def _stop(self, processes: list[Process]) -> None:
        for process in processes:
            self._ended.add(self._processes.index(process) + 1)
            process.kill()
        await self._services.kill()
        if processes:
            await asyncio.wait([process.exit_code for process in processes])

    def _write_job(self, number: int, action: str, arguments: dict[str, Any]) -> Path:
        program = self.bench.program
        home, store = self._folder / "home", self._folder / "store"
        store.mkdir(exist_ok=True)
        variables = sandbox.variables(program.harness, program.environment, home)
        # PATH stays the host's own, which may be the pinned environment.
        del variables["PATH"]
        job = {
            "process": number,
            "action": action,
            "arguments": arguments,
            "remedy": self._remedy,
            "root_url": self._url,
            "model": self.settings.model,
            "store": str(store),
            "cwd": str(home),
            "env": {**variables, **self._services.variables},
            "tracing": self.traced and {"service": program.harness.name, "scope": OUR_SCOPE},
        }
        path = self._folder / f"job-{number}.json"
        path.write_text(json.dumps(job))
        return path

    def _record(self, kind: str, /, **data: Any) -> None:
        if self.bodies_kept is not None and len(self.history.calls) >= self.bodies_kept:
            data.pop("body", None)
        self.note(kind, **data)

    async def _on_event(self, kind: str, data: Body) -> Body:
        if kind not in _FROM_HARNESS or not data.keys() >= {"process", *_FROM_HARNESS[kind]}:
            raise BadRequest(f"not an event of a harness: {kind!r}")
        data = {
            key: value for key, value in data.items() if key not in ("n", "t", "trial", "bytes")
        }
        answer: Body = {}
        if kind == "effect":
            answer["receipt"] = self.marker("receipt", len(self.history.effects()) + 1)
        if kind in _LAST_WORDS:
            self._ended.add(data["process"])
        event = self.note(kind, **{**data, **answer})
        if handler := self.handlers.get(kind):
            try:
                answer.update(await handler(event) or {})
            except Unmeasurable as error:
                # Raised where the stimulus waits. The harness gets no answer, and is killed.
                self._obstacle = error
                self._changed.set()
                await asyncio.Future()
        return answer

    def _on_exit(self, number: int, code: int) -> None:
        if number not in self._ended:
            self._ended.add(number)
            self.note("crashed", process=number, code=code)
