"""One harness in a run: getting it ready, and the rows that it has so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from comparison import places
from comparison.cases.case import Case
from comparison.errors import Unavailable, Unmeasurable
from comparison.evidence.results import Result, Status
from comparison.harnesses import engines, environments
from comparison.harnesses.catalog import Harness
from comparison.harnesses.environments import Environment
from comparison.harnesses.installer import Installer
from comparison.harnesses.versions import Versions
from comparison.measuring.eligibility import ruled_out
from comparison.settings import Settings


@dataclass
class Entrant:
    harness: Harness
    versions: Versions
    install: bool
    """Whether to install it if it is missing, rather than skip it."""
    on_result: Callable[[], None]
    environment: Environment | None = None
    pinned: Environment | None = None
    engine: engines.Engine | None = None
    results: dict[str, Result] = field(default_factory=dict)

    async def prepare(
        self, cases: Sequence[Case], settings: Settings, installer: Installer
    ) -> None:
        """Find its engine and environment. Cases that cannot run get their rows now."""
        harness = self.harness
        try:
            if settings.live and harness.manifest.wire != "openai-chat":
                wire = harness.manifest.wire
                raise Unavailable(f"it speaks {wire}, and the endpoint is OpenAI-compatible")
            if not self.install and not environments.is_installed(harness):
                raise Unavailable(f"not installed: run `{places.program()} install {harness.name}`")
            self.engine = engines.choose(harness.manifest.engines)
            self.environment = await installer.ensure(harness, self.versions)
            if self.versions and any("other versions" in case.needs for case in cases):
                self.pinned = await installer.ensure(harness)
        except Unavailable as reason:
            self.keep_rest(cases, "skipped", str(reason))
        except Unmeasurable as reason:
            self.keep_rest(cases, "error", str(reason))
        else:
            for case in cases:
                if row := ruled_out(case, harness, self.engine, bool(self.versions)):
                    self.keep(row)

    def keep(self, result: Result) -> None:
        if self.engine and self.environment:
            result.facts["engine"] = self.engine.name
        self.results[result.case] = result
        self.on_result()

    def keep_rest(
        self, cases: Sequence[Case], status: Status, why: str, log: str | None = None
    ) -> None:
        name, reason = self.harness.name, " ".join(why.split())
        for case in cases:
            if case.name not in self.results:
                self.keep(
                    Result(harness=name, case=case.name, status=status, reason=reason, log=log)
                )
