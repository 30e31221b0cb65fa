"""A host: an interpreter that has imported one harness and runs its jobs."""

import asyncio
import json
import os
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from harness_compare import ROOT, janitor
from harness_compare.agents import sandbox
from harness_compare.agents.agent import Process
from harness_compare.agents.logs import Log
from harness_compare.catalog.environments import Installation
from harness_compare.errors import Unmeasurable
from shared.entry_points import Change

_SCRIPT = ROOT / "shared" / "worker" / "main.py"


class Host:
    def __init__(self, pid: int, exit_code: Awaitable[int], channel: socket.socket) -> None:
        self.pid = pid
        self.import_seconds = 0.0
        self.changes: dict[str, Change] | None = None
        """What its remedy does with each name, if it has one that could be imported."""
        self._exit_code = exit_code
        self._channel = channel
        self._ready: asyncio.Future[None] = asyncio.Future()
        self._starting: dict[str, asyncio.Future[Process]] = {}
        self._running: dict[int, Process] = {}
        self._listener = asyncio.create_task(self._listen())

    @property
    def can_fork(self) -> bool:
        """A fork loses all other threads, and on macOS system libraries may crash in one."""
        try:
            return psutil.LINUX and psutil.Process(self.pid).num_threads() == 1
        except psutil.Error:
            return False

    async def start(self, job: Path | str, log: Log, *channel: int, fork: bool) -> Process:
        """Given a channel, the new process is a host, and `job` names its remedy."""
        started = self._starting[str(job)] = asyncio.Future[Process]()
        output = log.pipe()
        try:
            order = json.dumps({"job": str(job), "fork": fork}).encode()
            socket.send_fds(self._channel, [order], [output, *channel])
        except OSError as error:
            raise Unmeasurable("the process that imported the harness has died") from error
        finally:
            os.close(output)
        return await started

    def _read_reports(self) -> None:
        with suppress(BlockingIOError, ConnectionError):
            while report := self._channel.recv(2**16, socket.MSG_DONTWAIT):
                self._on_report(json.loads(report))

    def _on_report(self, report: dict[str, Any]) -> None:
        match report:
            case {"ready": _, "changes": changes} if not self._ready.done():
                self.changes = changes
                self._ready.set_result(None)
            case {"failed": error} if not self._ready.done():
                self._ready.set_exception(Unmeasurable(f"import failed: {error}"))
            case {"started": job, "pid": pid}:
                process = self._running[pid] = Process(pid, asyncio.Future())
                if (started := self._starting.pop(job)).cancelled():
                    janitor.kill_tree(pid)
                else:
                    started.set_result(process)
            case {"ended": pid, "code": code} if pid in self._running:
                self._running.pop(pid).exit_code.set_result(code)

    async def _listen(self) -> None:
        # Until the host exits, not until its end closes: a stray child may keep that open.
        loop = asyncio.get_running_loop()
        loop.add_reader(self._channel, self._read_reports)
        code = await self._exit_code
        loop.remove_reader(self._channel)
        self._read_reports()
        self._channel.close()
        for process in self._running.values():
            process.exit_code.set_result(code)
        self._running.clear()
        unanswered: list[asyncio.Future[Any]] = [self._ready, *self._starting.values()]
        for waiting in unanswered:
            if not waiting.done():
                waiting.set_exception(Unmeasurable(f"its process died with exit status {code}"))

    async def close(self) -> None:
        janitor.kill_tree(self.pid)
        await self._listener


@dataclass(frozen=True)
class Hosting:
    """How to start a host."""

    installation: Installation
    modules: Sequence[str]
    """Those of the harness to import before any job."""
    scratch: Path
    deadline: float
    tuned: bool = True
    """Untuned, it leaves the garbage collector alone."""

    @property
    def savings(self) -> dict[str, str]:
        """Each HTTP client would load all the system's certificates, and none speaks TLS to us."""
        return {"SSL_CERT_FILE": str(sandbox.one_certificate(self.scratch))} if self.tuned else {}

    @property
    def preload(self) -> list[str]:
        """Untuned, no cache is filled, so that an import is timed as a user's would be."""
        manifest = self.installation.harness.manifest
        if not self.tuned:
            return [name for name in manifest.preload if ":" not in name]
        more = (name for module in self.modules for name in manifest.preload_for.get(module, ()))
        return [*manifest.preload, *more]

    @asynccontextmanager
    async def started(self, log: Log, plain: Host | None = None) -> AsyncIterator[Host]:
        """A remedy's is forked from `plain`, if that is given."""
        harness, home = self.installation.harness, Path(tempfile.mkdtemp(dir=self.scratch))
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        config = {
            "folder": str(harness.folder),
            "modules": [name for name in self.modules if (harness.folder / f"{name}.py").exists()],
            "preload": self.preload,
            "remedy": harness.remedy,
            "channel": theirs.fileno(),
            "tuned": self.tuned,
        }
        command = (self.installation.environment.python, _SCRIPT, json.dumps(config))
        began = time.perf_counter()
        with theirs:
            if plain:
                forked = await plain.start(str(harness.remedy), log, theirs.fileno(), fork=True)
                host = Host(forked.pid, forked.exit_code, ours)
            else:
                variables = sandbox.variables(self.installation, home) | self.savings
                process = await sandbox.spawn(command, home, variables, log, theirs.fileno())
                host = Host(process.pid, process.wait(), ours)
        try:
            try:
                await asyncio.wait_for(host._ready, self.deadline)
            except TimeoutError:
                raise Unmeasurable(f"import took over {self.deadline:g} s") from None
            host.import_seconds = time.perf_counter() - began
            yield host
        finally:
            await host.close()
