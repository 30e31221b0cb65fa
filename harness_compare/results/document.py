"""The result document. Views need nothing else, so a saved run renders with no framework."""

from typing import Any

from pydantic import Field

from harness_compare.errors import canonical, pick
from harness_compare.results.rows import PROBE_PREFIX, RACED, Check, Fact, Model, Result

SCHEMA = 1


class RemedyInfo(Model):
    """What a remedy is, and what it costs over the plain form."""

    of: str
    name: str
    what: str
    source: str | None = None
    limits: list[str] = []
    lines: int | None = None
    packages: list[str] = []
    services: list[str] = []
    bytes: int | None = None
    """Of the requests in one fan-out and one approved payment."""

    @property
    def cost(self) -> tuple[int, ...]:
        """To sort by: a service is dearer than any packages, and a package than any lines."""
        return len(self.services), len(self.packages), self.lines or 0, self.bytes or 0


class AgentInfo(Model):
    """A user's own agent, as `check` found it."""

    framework: str | None = None
    """The harness of the framework that it is written in."""
    tools: list[str] = []
    refused: list[str] = []
    """The connections that it was kept from."""
    unlisted: list[str] = []
    """Its requests to the stand-in that no call has as its effect."""
    isolation: str = ""
    forks: int = 0
    """How many of its commands were forked, with their packages already imported."""
    fresh_because: str | None = None
    """Why forking was not begun, or was given up."""
    accept: list[str] = []
    races: list[str] = []
    """The probes whose no came in only some runs, and so does not fail the command."""
    starter: str | None = None


class HarnessInfo(Model, extra="allow"):
    """`versions`, `packages`, `python`, `wire` and `engine` are observed. The rest is declared.

    What it declares about each pattern is in further fields, which that pattern names.
    """

    title: str = ""
    baseline: bool = False
    remedy: RemedyInfo | None = None
    agent: AgentInfo | None = None
    arguments: str = ""
    """What a command needs to run it again in the same way, quoted for a shell."""
    versions: dict[str, str] = {}
    packages: dict[str, str] = {}
    python: str | None = None
    wire: str | None = None
    asked_versions: list[str] = []
    paused_on: dict[str, str] | None = None
    """In an upgrade, the versions before it: of the packages that were named, or that moved."""
    engine: str | None = None
    engine_note: str | None = None
    tracing: str | None = None
    overrides: list[str] = []
    checks: dict[str, dict[str, Check]] = {}
    """The yes-or-no checks behind each 0 to 3 score."""
    code: dict[str, str] = {}
    probe_code: dict[str, str] = {}
    """The plain form's files that only probes run, such as `capabilities.py`."""
    digest: str | None = None
    """Of all the code in its folder, so that runs of different code are not taken for one."""

    @property
    def version(self) -> str | None:
        return next(iter(self.versions.values()), None)

    def declared(self, key: str) -> str:
        return str((self.model_extra or {}).get(key, ""))


class Origin(Model):
    """When, where and by which release some rows were measured."""

    created: str = ""
    tool_version: str = ""
    machine: dict[str, Any] = {}
    command: str = ""


class Document(Model):
    schema_version: int = Field(default=SCHEMA, alias="schema")
    created: str = ""
    tool_version: str = ""
    machine: dict[str, Any] = {}
    origins: list[Origin] = []
    """If it joins several runs. The three fields above are then those of the last."""
    settings: dict[str, Any] = {}
    questions: dict[str, str] = {}
    """For each probe, when it holds."""
    harnesses: dict[str, HarnessInfo]
    results: list[Result]

    def find(self, harness: str, case: str) -> Result | None:
        return next((r for r in self.results if r.case == case and r.harness == harness), None)

    def of_case(self, case: str) -> list[Result]:
        """Also the rows of `case/VARIANT`."""
        return [row for row in self.results if case in (row.case, row.case.partition("/")[0])]

    def meant_by(self, case: str) -> list[Result]:
        """Either part of a name such as `probe/one-trace` is as good as the whole."""
        meant = [known for known in self.cases if canonical(case) in known.split("/")]
        meant = meant or [pick(case, self.cases, "case in this run")]
        return [result for result in self.results if result.case in meant]

    def info(self, harness: str) -> HarnessInfo:
        return self.harnesses.get(harness) or HarnessInfo()

    def framework(self, harness: str) -> str:
        remedy = self.info(harness).remedy
        return remedy.of if remedy else harness

    def remedies(self, framework: str) -> dict[str, RemedyInfo]:
        """The cheapest first."""
        own = {
            n: i.remedy for n, i in self.harnesses.items() if i.remedy and i.remedy.of == framework
        }
        return dict(sorted(own.items(), key=lambda item: item[1].cost))

    def shape(self, harness: str) -> Fact:
        """That of its fan-out: planned or delegated."""
        shapes = (row.facts.get("fan_out") for row in self.results if row.harness == harness)
        return next(filter(None, shapes), None)

    def only(self, *harnesses: str) -> "Document":
        results = [row for name in harnesses for row in self.results if row.harness == name]
        infos = {harness: self.info(harness) for harness in harnesses}
        return self.model_copy(update={"harnesses": infos, "results": results})

    def with_remedies(self, harness: str) -> "Document":
        return self.only(harness, *self.remedies(harness))

    def overview(self, baselines: bool = False) -> "Document":
        """Without the remedies, where those of several frameworks would bury a probe matrix.

        A remedy's row stays if its plain form has none to stand for it.
        """
        if not self.probes or len(set(map(self.framework, self.harnesses))) == 1:
            return self
        present = {(row.harness, row.case) for row in self.results}
        hidden = {
            name
            for name, info in self.harnesses.items()
            if info.remedy and not (baselines and info.baseline)
        }
        results = [
            row
            for row in self.results
            if row.harness not in hidden or (self.framework(row.harness), row.case) not in present
        ]
        hidden -= {row.harness for row in results}
        infos = {name: info for name, info in self.harnesses.items() if name not in hidden}
        return self.model_copy(update={"harnesses": infos, "results": results})

    @property
    def agents(self) -> dict[str, AgentInfo]:
        return {name: info.agent for name, info in self.harnesses.items() if info.agent}

    def fails(self, row: Result) -> bool:
        """A violation, or a no that the agent's file does not accept, and no race decides."""
        agent = self.info(row.harness).agent
        said_no = row.holds is False or bool(row.repeats and row.repeats.no)
        said_no &= RACED not in row.facts
        return row.status == "violated" or (said_no and not (agent and row.probe in agent.accept))

    @property
    def measured(self) -> list[Origin]:
        return self.origins or [Origin.model_validate(self, from_attributes=True)]

    @property
    def cases(self) -> list[str]:
        return list({result.case: None for result in self.results})

    @property
    def probes(self) -> list[str]:
        probed = (case for case in self.cases if case.startswith(PROBE_PREFIX))
        return [case.removeprefix(PROBE_PREFIX) for case in probed if case != PROBE_PREFIX]

    @property
    def baseline(self) -> str | None:
        return next(
            (name for name, info in self.harnesses.items() if info.baseline and not info.remedy),
            None,
        )
