"""One run of some cases on some harnesses, side by side."""

import asyncio
import importlib
import re
from collections.abc import Awaitable, Sequence
from contextlib import AsyncExitStack, closing, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Protocol

from harness_compare import places
from harness_compare.agents.harness_agent import HarnessAgent
from harness_compare.agents.host import Hosting
from harness_compare.agents.logs import Log
from harness_compare.catalog import engines, environments
from harness_compare.catalog.environments import Installation
from harness_compare.catalog.harnesses import Harness
from harness_compare.catalog.installer import Installer
from harness_compare.catalog.remedies import Reach, reach_of
from harness_compare.errors import Unavailable, Unmeasurable
from harness_compare.results import events
from harness_compare.results.rows import Result, Status
from harness_compare.runner import open_files
from harness_compare.runner.archive import Archive
from harness_compare.runner.case import OPTIONAL, Case, RuledOut, claimed, other_versions
from harness_compare.runner.hosts import SharedImport, by_import
from harness_compare.runner.one_case import CaseRun
from harness_compare.runner.settings import Settings
from harness_compare.runner.slots import Capacity
from harness_compare.server.session import Serve

_IMPORT_SECONDS = 120


class Observer(Protocol):
    def announce(self, message: str) -> None: ...
    def advance(self, done: int, total: int) -> None: ...


class Run:
    def __init__(
        self,
        harnesses: list[Harness],
        cases: Sequence[Case],
        settings: Settings,
        scratch: Path,
        observer: Observer,
        contract: Sequence[Case] = (),
    ) -> None:
        """Remedies face the `contract` too, and so do their plain forms, to compare with."""
        self.harnesses, self.settings, self.contract = harnesses, settings, contract
        self.installations: dict[str, Installation] = {}
        self.rows: dict[str, dict[str, Result]] = {harness.name: {} for harness in harnesses}
        self.exports: list[bytes] = []
        self.archive = Archive(scratch, harnesses, settings.scenario)
        wanted = [each for case in cases for each in (*case.builds_on, case)]
        remedied = {harness.folder for harness in harnesses if harness.is_remedy}
        self._cases = {
            harness.name: [*wanted, *(contract if harness.folder in remedied else ())]
            for harness in harnesses
        }
        self._as_plain: set[tuple[str, str]] = set()
        """The rows of remedies, by harness and case, that wait for the plain form's."""
        self._scratch, self._observer = scratch, observer

    async def measure(self) -> None:
        ceiling = open_files.cases_at_once(self.settings.connections)
        with closing(Installer(self._scratch, self._observer.announce)) as installer:
            standby = [harness for harness in self.harnesses if harness.standby]
            await self._measure([h for h in self.harnesses if not h.standby], installer, ceiling)
            if any(
                c.lacks_baseline(self.rows.values()) for h in standby for c in self._cases[h.name]
            ):
                await self._measure(standby, installer, ceiling)
            else:
                self.harnesses = [harness for harness in self.harnesses if not harness.standby]

    async def _measure(self, harnesses: list[Harness], installer: Installer, ceiling: int) -> None:
        # All installs end first, so that none disturbs a measurement.
        await asyncio.gather(*(self._prepare(harness, installer) for harness in harnesses))
        await self._run_all(ceiling)

    async def _run_all(self, ceiling: int) -> None:
        async with AsyncExitStack() as stack:
            server = asyncio.create_task(_start_server(stack))
            stack.callback(server.cancel)
            for alone in (False, True):
                capacity = Capacity(1 if alone else self.settings.jobs, ceiling)
                async with asyncio.TaskGroup() as group:
                    for installations in by_import(self.installations.values(), apart=alone):
                        group.create_task(
                            self._run_together(installations, alone, server, capacity)
                        )
        while self._as_plain:
            name, case = self._as_plain.pop()
            self._keep(
                self.rows[self.installations[name].harness.manifest.name][case].lent_to(name)
            )

    async def _prepare(self, harness: Harness, installer: Installer) -> None:
        """Find its engine and environment. Cases that cannot run get their rows now."""
        cases = self._cases[harness.name]
        try:
            installation = await self._install(harness, installer)
        except (Unavailable, Unmeasurable) as reason:
            self.archive.hide(installer.sources, "<local>")
            status: Status = "skipped" if isinstance(reason, Unavailable) else "error"
            return self._rule_out(harness, cases, RuledOut(status, str(reason)))
        self.archive.hide(installer.sources, "<local>")
        used = filter(None, (installation.environment, installation.before_upgrade))
        self.archive.hide([environment.base for environment in used], "<python>")
        self.installations[harness.name] = installation
        for case in cases:
            unmet = (need(installation) for need in case.needs)
            if why := claimed(harness, case) or next(filter(None, unmet), None):
                left_out = harness.plain and why.reason.startswith(OPTIONAL)
                self._rule_out(harness, [case], (left_out and claimed(harness.base, case)) or why)

    async def _install(self, harness: Harness, installer: Installer) -> Installation:
        versions = self.settings.versions.applied_to(harness, self.harnesses)
        paused_on = self.settings.paused_on.applied_to(harness, self.harnesses)
        moved = versions.move_framework_of(harness) or paused_on.move_framework_of(harness)
        named = any(each.named for each in self.harnesses if each.folder == harness.folder)
        wire = self.settings.wire_for(harness.manifest)
        if not (self.settings.install_all or named or moved or environments.is_installed(harness)):
            name = harness.name if harness.has_own_pins else harness.manifest.name
            raise Unavailable(f"not installed: run `{places.program()} install {name}`")
        engine = engines.choose(harness.manifest.engines)
        environment = await installer.ensure(harness, versions)
        compared = any(other_versions in case.needs for case in self._cases[harness.name])
        upgrading = compared and (versions or paused_on)
        before = await installer.ensure(harness, paused_on) if upgrading else None
        return Installation(harness, environment, engine, before, bool(versions or paused_on), wire)

    async def _run_together(
        self, sharing: list[Installation], alone: bool, server: Awaitable[Serve], capacity: Capacity
    ) -> None:
        due = [(each, cases) for each in sharing if (cases := self._left(each.harness, alone))]
        if not due:
            return
        first, log = due[0][0], Log()
        modules = [*dict.fromkeys(name for _, cases in due for c in cases for name in c.modules)]
        deadline = max(self.settings.timeout or _IMPORT_SECONDS, 20)
        hosting = Hosting(first, [*modules, "model"], self._scratch, deadline)
        failed: list[tuple[Harness, list[Case], Unmeasurable]] = []

        async def run(own: Hosting, cases: list[Case]) -> None:
            harness, forks = own.installation.harness, self.settings.fork and not alone
            async with AsyncExitStack() as hosted:
                try:
                    wanted = imported.host(own) if forks or harness.remedy else nullcontext()
                    host = await hosted.enter_async_context(wanted)
                except Unmeasurable as reason:
                    return failed.append((harness, cases, reason))
                reach = (
                    Reach() if not host or host.changes is None else reach_of(harness, host.changes)
                )
                forking = host if forks and host and host.can_fork else None
                agents = partial(HarnessAgent, own, forking, self.settings.model, reach)
                on_traces = self.exports.append if self.settings.otlp else None
                shared = (self.settings, await server, capacity, self.archive, on_traces)
                async with asyncio.TaskGroup() as group:
                    for case in cases:
                        if self._is_as_plain(harness, case, reach):
                            self._as_plain.add((harness.name, case.name))
                        else:
                            case_run = CaseRun(
                                case, harness.name, agents, *shared, doubts_violations=True
                            )
                            group.create_task(self._run_case(case_run, harness))

        async with capacity.hosts.taken(), AsyncExitStack() as stack:
            stack.callback(log.close)
            imported = SharedImport(hosting, capacity.cores, log, stack)
            async with asyncio.TaskGroup() as group:
                for each, cases in due:
                    group.create_task(run(replace(hosting, installation=each), cases))
            path = self.archive.write_log(f"{first.harness.name}/import", log)
        for harness, cases, reason in failed:
            self._rule_out(harness, cases, RuledOut("error", str(reason)), path)

    async def _run_case(self, run: CaseRun, harness: Harness) -> None:
        missing: list[events.Missing] = []
        run = replace(run, on_history=lambda history: missing.extend(history.of(events.Missing)))
        result = await run.result()
        # What the framework lacks, a remedy lacks too unless it has brought its own.
        lacks = result.status == "skipped" or (result.status == "error" and missing)
        if lacks and harness.plain and (why := claimed(harness.plain, run.case)):
            return self._rule_out(harness, [run.case], why)
        self._keep(result)

    def _is_as_plain(self, harness: Harness, case: Case, reach: Reach) -> bool:
        parts = {*case.parts, *["tracing"] * self.settings.otel}
        beside_plain = harness.is_remedy and harness.manifest.name in self.installations
        return beside_plain and parts.isdisjoint(reach.changed)

    def _left(self, harness: Harness, alone: bool) -> list[Case]:
        done = self.rows[harness.name]
        return [c for c in self._cases[harness.name] if c.alone == alone and c.name not in done]

    def _rule_out(
        self, harness: Harness, cases: list[Case], why: RuledOut, log: str | None = None
    ) -> None:
        reason = self.archive.scrub(" ".join(why.reason.split()))
        for case in cases:
            fields = why._replace(reason=reason)._asdict()
            self._keep(Result(harness=harness.name, case=case.name, log=log, **fields))

    def _keep(self, result: Result) -> None:
        installation = self.installations.get(result.harness)
        if installation and not result.same_as:
            if installation.engine:
                result.facts["engine"] = installation.engine.name
            if re.match("import failed: (Import|ModuleNotFound)Error", result.reason or ""):
                command = f"{places.program()} install {result.harness} --again"
                result.reason = f"{result.reason}. If its environment is damaged, run `{command}`"
            result.note = installation.harness.manifest.notes.get(result.probe or result.case)
        self.rows[result.harness][result.case] = result
        done = sum(map(len, self.rows.values())) + len(self._as_plain)
        self._observer.advance(done, sum(map(len, self._cases.values())))


async def _start_server(stack: AsyncExitStack) -> Serve:
    # aiohttp takes as long to import as a small framework, so the first hosts start meanwhile.
    module = await asyncio.to_thread(importlib.import_module, "harness_compare.server.loopback")
    serve: Serve = (await stack.enter_async_context(module.serving())).open
    return serve
