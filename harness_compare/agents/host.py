"""A host: an interpreter that has imported one harness and runs its jobs."""

import asyncio
import json
import os
import socket
import tempfile
import time
from collections.abc import AsyncIterator, Sequence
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

_SCRIPT = ROOT / "shared" / "worker" / "main.py"


class Host:
    def __init__(self, process: asyncio.subprocess.Process, channel: socket.socket) -> None:
        self.pid = process.pid
        self.import_seconds = 0.0
        self.replaced: dict[str, dict[str, bool]] = {}
        """For each remedy that could be imported, its names, with False for any it takes away."""
        self._process = process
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

    async def start(self, job: Path, log: Log, *, fork: bool) -> Process:
        started = self._starting[str(job)] = asyncio.Future[Process]()
        output = log.pipe()
        try:
            order = json.dumps({"job": str(job), "fork": fork}).encode()
            socket.send_fds(self._channel, [order], [output])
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
            case {"ready": _, "replaced": replaced} if not self._ready.done():
                self.replaced = replaced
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
        code = await self._process.wait()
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
    remedies: Sequence[str] = ()
    tuned: bool = True
    """Untuned, it leaves the garbage collector alone."""

    @property
    def savings(self) -> dict[str, str]:
        """Each HTTP client would load all the system's certificates, and none speaks TLS to us."""
        return {"SSL_CERT_FILE": str(sandbox.one_certificate(self.scratch))} if self.tuned else {}

    @asynccontextmanager
    async def started(self, log: Log) -> AsyncIterator[Host]:
        harness, home = self.installation.harness, Path(tempfile.mkdtemp(dir=self.scratch))
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_DGRAM)
        config = {
            "folder": str(harness.folder),
            "modules": [name for name in self.modules if (harness.folder / f"{name}.py").exists()],
            "preload": harness.manifest.preload,
            "remedies": self.remedies,
            "channel": theirs.fileno(),
            "tuned": self.tuned,
        }
        command = (self.installation.environment.python, _SCRIPT, json.dumps(config))
        began = time.perf_counter()
        with theirs:
            variables = sandbox.variables(self.installation, home) | self.savings
            host = Host(await sandbox.spawn(command, home, variables, log, theirs.fileno()), ours)
        try:
            try:
                await asyncio.wait_for(host._ready, self.deadline)
            except TimeoutError:
                raise Unmeasurable(f"import took over {self.deadline:g} s") from None
            host.import_seconds = time.perf_counter() - began
            yield host
        finally:
            await host.close()
