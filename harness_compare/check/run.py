"""One check: the clean run, and then each case that applies, side by side."""

import asyncio
from collections import Counter, deque
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness_compare import description, places
from harness_compare.agents.own import isolation, profile
from harness_compare.agents.own.command_agent import CommandAgent
from harness_compare.agents.own.folder_copies import FolderCopies
from harness_compare.agents.own.forks import Forks
from harness_compare.agents.own.grounds import Grounds
from harness_compare.agents.own.sightings import NOT_SEEN
from harness_compare.agents.ports import reserved_port
from harness_compare.cases import clean_run
from harness_compare.catalog import harnesses
from harness_compare.check import advice, lessons, races, starter
from harness_compare.check.subject import Subject
from harness_compare.errors import Unavailable
from harness_compare.results import events, saved
from harness_compare.results.document import AgentInfo, Document, HarnessInfo
from harness_compare.results.history import History
from harness_compare.results.plan import Plan
from harness_compare.results.rows import RACED, Finding, Result
from harness_compare.results.wording import race_warning
from harness_compare.runner import open_files
from harness_compare.runner.archive import Archive
from harness_compare.runner.case import Case
from harness_compare.runner.one_case import CaseRun
from harness_compare.runner.run import Observer
from harness_compare.runner.settings import Settings
from harness_compare.runner.slots import Capacity
from harness_compare.server.loopback import serving


class Check:
    def __init__(
        self, subject: Subject, settings: Settings, scratch: Path, observer: Observer
    ) -> None:
        self._subject, self._settings = subject, settings
        self._scratch, self._observer = scratch, observer
        self.archive = Archive(scratch, [], settings.scenario)
        self.archive.hide([subject.folder.path], "<agent>")
        self._profile = profile.from_file(subject.file, subject.folder)
        self._known = {
            h.manifest.module: h for h in harnesses.discover().values() if h.manifest.module
        }
        self._clean = History()
        self._done = 0

    async def measure(self, cases: list[Case]) -> Document:
        file = self._subject.file
        self._isolation = await isolation.best(self._subject.folder, self._scratch, file.allow)
        if self._isolation.lacking:
            self._observer.announce(self._isolation.words)
        fixed_port = (
            self._isolation.lacking and file.service and "{port}" not in file.service.health
        )
        # Trials that share a test database or a port would spoil each other.
        jobs = 1 if fixed_port else self._settings.jobs or (1 if file.allow else None)
        self._capacity = Capacity(jobs, open_files.cases_at_once(0))
        self._forks = Forks(self._isolation, self._why_not_fork(cases))
        async with serving() as server, AsyncExitStack() as stack:
            self._grounds = Grounds(
                self._isolation,
                server,
                self._forks,
                FolderCopies(self._subject.folder, self._scratch),
                {module: each.manifest.packages[0] for module, each in self._known.items()},
                (stack.enter_context(reserved_port()), stack.enter_context(reserved_port())),
                [
                    *map(str, self._subject.folder.secrets_outside),
                    *self._isolation.foreign_sockets(),
                ],
            )
            self._observer.advance(0, len(cases) + 1)
            clean = await self._clean_run()
            if any(self._applies(case, clean) for case in cases):
                await stack.enter_async_context(self._forks.opened())
                await self._try_forks(clean)
            async with asyncio.TaskGroup() as group:
                rows = [group.create_task(self._row(case, clean, len(cases))) for case in cases]
        document = self._document([clean, *(row.result() for row in rows)], cases)
        if raced := document.agents[file.name].races:
            # The exit status does not tell, and what we print may go to a file.
            self._observer.announce(race_warning(raced))
        return document

    def _why_not_fork(self, cases: list[Case]) -> str | None:
        reasons = {
            "--no-fork": not self._settings.fork,
            "only the clean run applies": not any(case.for_check for case in cases),
            "a fork needs namespaces and a layer over the folder": not self._isolation.overlaid,
            # Forks in different trials have in common what their import drew at random.
            "each repeat is to stand alone": self._settings.repeat > 1,
            "trials share what is allowed": self._subject.file.allow,
        }
        return next((reason for reason, holds in reasons.items() if holds), None)

    async def _try_forks(self, clean: Result) -> None:
        if self._forks.why_not:
            return
        row, history = await self._once(clean_run.CASE, self._profile.plan, ".forked")
        if row.status != clean.status or _outline(history) != _outline(self._clean):
            self._forks.give_up("the clean run went otherwise in forks")

    async def _clean_run(self) -> Result:
        seen = self._profile
        clean, self._clean = await self._once(clean_run.CASE, seen.plan, "")
        lessons.refuse_bad_input(self._subject, seen, self._clean)
        lessons.learn(seen, self._clean)
        if seen.plan.ends_at is not None:
            # The first run was judged without knowing that. A second shows that it is the rule.
            clean, _ = await self._once(clean_run.CASE, seen.plan, ".again")
        if clean.status == "error" and clean.reason and (hint := lessons.hint(self._clean)):
            clean.reason = clean.reason.rstrip(".") + hint
        return clean

    async def _run(self, case: Case, plan: Plan, variant: str) -> Result:
        row, history = await self._once(case, plan, variant)
        is_new = row.holds is False and case.probe not in self._subject.file.accept
        if is_new and row.status == "ok" and not row.repeats:

            async def again(number: int, step: int | None) -> Result:
                tried, _ = await self._once(case, plan, f"{variant}.try-{step or 0}-{number}", step)
                return tried

            await races.settle(row, history, again)
        if case.for_check and (row.status == "violated" or row.holds is False):
            tool = "" if plan.focus is None else plan.target.tool
            outcome = row.reason or row.verdict or ""
            outcome = outcome.replace("the tool ", f"{tool} ", bool(tool)).removeprefix("only ")
            error = f" ({row.facts['error']})" if row.facts.get("error") and not row.sweep else ""
            row.account = f"{case.for_check.did.format(tool=tool)} Result: {outcome}{error}."
        return row

    async def _once(
        self, case: Case, plan: Plan, variant: str, step: int | None = None
    ) -> tuple[Result, History]:
        agents = partial(CommandAgent, self._profile, plan, self._grounds)
        settings = replace(self._settings, crash_at=step or self._settings.crash_at)
        shared = (settings, self._grounds.server.open, self._capacity, self.archive)
        last: deque[History] = deque(maxlen=1)
        case = replace(case, judge=partial(_judged_if_seen, case))
        run = CaseRun(case, self._subject.file.name, agents, *shared, None, variant, last.append)
        forking = self._forks.home and not self._forks.why_not
        row = await run.result()
        if forking and self._forks.why_not:
            # One of its forks may be the one that differed from a fresh process.
            row = await run.result()
        return row, last.pop()

    async def _row(self, case: Case, clean: Result, total: int) -> Result:
        try:
            plans = self._plans(case, clean)
        except Unavailable as lack:
            name = self._subject.file.name
            row = Result(harness=name, case=case.name, status="skipped", reason=str(lack))
        else:
            runs = (
                self._run(case, plan, f".call-{plan.focus}" * (len(plans) > 1)) for plan in plans
            )
            row = max(await asyncio.gather(*runs), key=races.weight)
        self._done += 1
        self._observer.advance(self._done + 1, total + 1)
        return row

    def _applies(self, case: Case, clean: Result) -> bool:
        try:
            return bool(self._plans(case, clean))
        except Unavailable:
            return False

    def _plans(self, case: Case, clean: Result) -> list[Plan]:
        if not case.for_check:
            raise Unavailable(f"it needs a harness, which `{places.program()} new` starts")
        if clean.status != "ok":
            raise Unavailable("the clean run must pass first")
        return case.for_check.plans(self._profile)

    def _document(self, rows: list[Result], cases: list[Case]) -> Document:
        subject, seen, scrub = self._subject, self._profile, self.archive.scrub
        found = advice.framework_of([self._known[module] for module in seen.modules])
        framework = subject.file.framework or (found.name if found else None)
        if framework and (unwell := [row for row in rows if row.account]):
            published = saved.load(saved.PUBLISHED)
            for row in unwell:
                row.advice = advice.for_row(row, framework, published)
        tools, origin = lessons.tools_of(self._clean), description.origin()
        agent = AgentInfo(
            framework=framework,
            tools=[tool.name for tool in tools],
            refused=sorted(map(scrub, seen.refused)),
            unlisted=sorted(map(scrub, seen.unlisted)),
            isolation=self._isolation.words,
            forks=self._forks.count,
            fresh_because=self._forks.why_not and scrub(self._forks.why_not),
            accept=subject.file.accept,
            races=[r.probe for r in rows if r.probe and r.holds is False and RACED in r.facts],
            starter=None if subject.path else starter.write(subject, tools),
        )
        version = found and seen.modules[str(found.manifest.module)]
        info = HarnessInfo(
            title=subject.file.name,
            agent=agent,
            arguments=scrub(subject.arguments),
            versions={found.manifest.packages[0]: version} if found and version else {},
            wire=self._clean.wire,
            # We cannot tell whether its code has changed, so no two checks are taken for one.
            digest=self._scratch.name.rpartition("-")[2],
        )
        questions = {c.probe: c.holds_when for c in cases if c.probe and c.holds_when}
        return Document(
            **origin, questions=questions, harnesses={subject.file.name: info}, results=rows
        )


def _judged_if_seen(case: Case, history: History) -> Finding:
    """Misbehaviour that was seen stands. Nothing else does, if an effect may have been missed."""
    finding = case.judge(history)
    blind = next((e for e in history.of(events.Aborted) if e.error.startswith(NOT_SEEN)), None)
    if blind and finding.status == "ok" and finding.holds is not False:
        return Finding(status="error", verdict=finding.verdict and "unknown", reason=blind.error)
    return finding


def _outline(history: History) -> Counter[object]:
    """What happened how often, and the size of each request."""
    kinds = (e.kind for e in history.events if not isinstance(e, events.Starved))
    return Counter([*kinds, *(call.request.bytes for call in history.calls)])


def exit_status(document: Document) -> int:
    if any(map(document.fails, document.results)):
        return 1
    return 3 if any(row.status == "error" for row in document.results) else 0
