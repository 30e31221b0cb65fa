"""One run of some cases on some harnesses, side by side."""

import asyncio
import importlib
import json
import secrets
import sys
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from comparison import VERSION, places
from comparison.cases.case import Case
from comparison.errors import Unavailable, Unmeasurable
from comparison.evidence.results import SCORECARD, Document, Result, Status
from comparison.evidence.saved import HISTORIES
from comparison.evidence.scrubbing import Scrubber
from comparison.harnesses import engines, environments
from comparison.harnesses.catalog import PATTERN_FILES, Harness
from comparison.harnesses.environments import Environment
from comparison.harnesses.installer import Installer
from comparison.harnesses.versions import Versions
from comparison.measuring import description
from comparison.measuring.eligibility import ruled_out
from comparison.measuring.one_case import Archive, CaseRun
from comparison.running.bench import Bench
from comparison.running.host import Program, hosting
from comparison.running.logs import Log
from comparison.running.slots import Capacity
from comparison.settings import Settings

if TYPE_CHECKING:
    from shared.llm.server import Server

_IMPORT_SECONDS = 120


class Progress(Protocol):
    def announce(self, message: str) -> None: ...

    def advance(self, result: Result) -> None: ...


@dataclass
class Entrant:
    harness: Harness
    versions: Versions
    install: bool
    """Whether to install it if it is missing, rather than skip it."""
    environment: Environment | None = None
    pinned: Environment | None = None
    engine: engines.Engine | None = None
    results: dict[str, Result] = field(default_factory=dict)


class ComparisonRun:
    def __init__(
        self,
        entrants: Sequence[Entrant],
        cases: Sequence[Case],
        settings: Settings,
        scratch: Path,
        progress: Progress,
    ) -> None:
        self.entrants = entrants
        self.cases = cases
        self.settings = settings
        self.scratch = scratch
        self.progress = progress
        self.exports: list[bytes] = []
        scrub = _scrubber(scratch, [entrant.harness for entrant in entrants])
        self.archive = Archive(scratch / "run", f"{HISTORIES}/{secrets.token_hex(4)}", scrub)

    async def document(self) -> Document:
        # All installs end first, so that none disturbs a measurement.
        installer = Installer(self.scratch, self.progress.announce)
        await asyncio.gather(*(self._prepare(entrant, installer) for entrant in self.entrants))
        async with AsyncExitStack() as stack:
            server = asyncio.create_task(_start_server(stack))
            stack.callback(server.cancel)
            await self._run_all([c for c in self.cases if c.name != SCORECARD], server, False)
            await self._run_all([c for c in self.cases if c.name == SCORECARD], server, True)
        document = Document(
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            tool_version=VERSION,
            machine=description.of_machine(),
            settings=json.loads(
                self.archive.scrub(json.dumps(description.of_settings(self.settings)))
            ),
            questions={c.probe: c.holds_when for c in self.cases if c.probe and c.holds_when},
            harnesses={
                e.harness.name: description.of_harness(
                    e.harness, e.environment, e.engine, e.versions
                )
                for e in self.entrants
            },
            results=[e.results[case.name] for e in self.entrants for case in self.cases],
        )
        return document

    async def _prepare(self, entrant: Entrant, installer: Installer) -> None:
        harness = entrant.harness
        try:
            if not entrant.install and not environments.is_installed(harness):
                raise Unavailable(f"not installed: run `{places.program()} install {harness.name}`")
            entrant.engine = engines.choose(harness.manifest.engines)
            for case in self.cases:
                if row := ruled_out(
                    case, harness, entrant.engine, self.settings, bool(entrant.versions)
                ):
                    self._keep(entrant, row)
            if all(entrant.results.get(c.name, None) and self.settings.live for c in self.cases):
                return
            entrant.environment = await installer.ensure(harness, entrant.versions)
            if entrant.versions and any("other versions" in case.needs for case in self.cases):
                entrant.pinned = await installer.ensure(harness)
        except Unavailable as reason:
            self._keep_rest(entrant, self.cases, "skipped", str(reason))
        except Unmeasurable as reason:
            self._keep_rest(entrant, self.cases, "error", str(reason))

    async def _run_all(self, cases: list[Case], server: Awaitable["Server"], alone: bool) -> None:
        capacity = Capacity(1 if alone else self.settings.jobs)
        # The largest first, so that no long import is left running alone at the end.
        ordered = sorted(
            self.entrants, key=lambda e: -len(e.environment.packages if e.environment else ())
        )
        async with asyncio.TaskGroup() as group:
            for entrant in ordered:
                if due := [case for case in cases if case.name not in entrant.results]:
                    fork = self.settings.fork and not alone
                    group.create_task(self._run_harness(entrant, due, server, capacity, fork))

    async def _run_harness(
        self,
        entrant: Entrant,
        cases: list[Case],
        server: Awaitable["Server"],
        capacity: Capacity,
        fork: bool,
    ) -> None:
        assert entrant.environment
        program = self._program(entrant.harness, entrant.environment, cases)
        pinned = self._program(entrant.harness, entrant.pinned, cases) if entrant.pinned else None
        log = Log()
        async with capacity.hosts.taken(), AsyncExitStack() as stack:
            stack.callback(log.close)
            host = None
            if fork:
                try:
                    async with capacity.cores.taken():
                        host = await stack.enter_async_context(hosting(program, log))
                except Unmeasurable as reason:
                    path = self.archive.write_log(f"{entrant.harness.name}/import", log)
                    self._keep_rest(entrant, cases, "error", _with_cure(reason, entrant), path)
                    return
            on_traces = self.exports.append if self.settings.otlp else None
            forking = host if host and host.can_fork else None
            bench = Bench(
                self.settings, await server, program, forking, entrant.engine, pinned, on_traces
            )

            async def run(case: Case) -> None:
                self._keep(entrant, await CaseRun(case, bench, capacity, self.archive).result())

            async with asyncio.TaskGroup() as group:
                for case in cases:
                    group.create_task(run(case))
            self.archive.write_log(f"{entrant.harness.name}/import", log)

    def _program(self, harness: Harness, environment: Environment, cases: list[Case]) -> Program:
        files = [name.removesuffix(".py") for name in PATTERN_FILES]
        if self.settings.otel or any(case.probe for case in cases):
            files += ["capabilities", "nested_approval", "remedies"]
        modules = [f"{harness.package}.{f}" for f in files if (harness.folder / f"{f}.py").exists()]
        deadline = max(self.settings.timeout or _IMPORT_SECONDS, 20)
        preload = harness.manifest.preload
        return Program(harness, environment, modules, preload, self.scratch, deadline)

    def _keep(self, entrant: Entrant, result: Result) -> None:
        entrant.results[result.case] = result
        self.progress.advance(result)

    def _keep_rest(
        self,
        entrant: Entrant,
        cases: Sequence[Case],
        status: Status,
        why: str,
        log: str | None = None,
    ) -> None:
        reason = " ".join(self.archive.scrub(why).split())
        for case in cases:
            if case.name not in entrant.results:
                row = Result(
                    harness=entrant.harness.name,
                    case=case.name,
                    status=status,
                    reason=reason,
                    log=log,
                )
                self._keep(entrant, row)


async def _start_server(stack: AsyncExitStack) -> "Server":
    # aiohttp takes as long to import as a small framework, so the first hosts start meanwhile.
    module = await asyncio.to_thread(importlib.import_module, "shared.llm.server")
    server: Server = await stack.enter_async_context(module.serving())
    return server


def _with_cure(reason: Unmeasurable, entrant: Entrant) -> str:
    if entrant.versions or not any(w in str(reason) for w in ("ImportError", "ModuleNotFound")):
        return str(reason)
    command = f"{places.program()} install {entrant.harness.name} --again"
    return f"{reason}. If its environment is damaged, run `{command}`"


def _scrubber(scratch: Path, harnesses: list[Harness]) -> Scrubber:
    paths = {
        Path.home(): "<home>",
        Path(sys.base_prefix): "<python>",
        places.ROOT: "<project>",
        **{harness.folder: f"<{harness.package}>" for harness in harnesses},
        places.cache(): "<cache>",
        scratch: "<scratch>",
    }
    return Scrubber({str(path): name for path, name in paths.items() if len(path.parts) > 1})
