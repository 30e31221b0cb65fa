"""One run of some cases on some harnesses, side by side."""

import asyncio
import importlib
import json
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from comparison import VERSION, places
from comparison.cases.case import Case
from comparison.errors import Unmeasurable
from comparison.evidence.results import SCORECARD, Document
from comparison.harnesses.catalog import PATTERN_FILES, Harness
from comparison.harnesses.environments import Environment
from comparison.harnesses.installer import Installer
from comparison.measuring import description
from comparison.measuring.archive import archive_in
from comparison.measuring.entrant import Entrant
from comparison.measuring.one_case import CaseRun
from comparison.running.bench import Bench
from comparison.running.host import Program, hosting
from comparison.running.logs import Log
from comparison.running.slots import Capacity
from comparison.settings import Settings

if TYPE_CHECKING:
    from shared.llm.server import Server

_IMPORT_SECONDS = 120


class ComparisonRun:
    def __init__(
        self,
        entrants: Sequence[Entrant],
        cases: Sequence[Case],
        settings: Settings,
        scratch: Path,
        announce: Callable[[str], None],
    ) -> None:
        self.entrants = entrants
        self.cases = cases
        self.settings = settings
        self.scratch = scratch
        self.announce = announce
        self.exports: list[bytes] = []
        self.archive = archive_in(scratch, [entrant.harness for entrant in entrants])

    async def document(self) -> Document:
        # All installs end first, so that none disturbs a measurement.
        installer = Installer(self.scratch, self.announce)
        await asyncio.gather(
            *(e.prepare(self.cases, self.settings, installer) for e in self.entrants)
        )
        async with AsyncExitStack() as stack:
            server = asyncio.create_task(_start_server(stack))
            stack.callback(server.cancel)
            await self._run_all([c for c in self.cases if c.name != SCORECARD], server, False)
            await self._run_all([c for c in self.cases if c.name == SCORECARD], server, True)
        results = [e.results[case.name] for e in self.entrants for case in self.cases]
        for result in results:
            result.reason = result.reason and self.archive.scrub(result.reason)
        return Document(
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
            results=results,
        )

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
                    entrant.keep_rest(cases, "error", _with_cure(reason, entrant), path)
                    return
            on_traces = self.exports.append if self.settings.otlp else None
            forking = host if host and host.can_fork else None
            bench = Bench(
                self.settings, await server, program, forking, entrant.engine, pinned, on_traces
            )

            async def run(case: Case) -> None:
                entrant.keep(await CaseRun(case, bench, capacity, self.archive).result())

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
