"""A row of a result document: what a judge found, and the evidence for it."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from harness_compare.results.marks import Marks, Notes, noted

Status = Literal["ok", "violated", "error", "skipped", "unsupported"]
Fact = bool | int | float | str | None
PROBE_PREFIX = "probe/"
RACED = "rests_on_a_race"
"""The fact of an answer that timing decides, as of a no that `check` got in only some runs."""
CLEAN_RUN = "run"
SWEEP = "survives-any-crash"
UPGRADE = "approval-survives-upgrade"
TIMINGS = ("latency_ms", "import_ms")
"""The facts that compare only on one machine, and only when it is otherwise idle."""
BULK = {"steps", "timeline", "spans", "texts", "sweep"}
"""The fields of evidence that are kept only once."""


class Model(BaseModel):
    model_config = ConfigDict(defer_build=True, serialize_by_alias=True, validate_by_name=True)


class Step(Model):
    """One line of a case's story."""

    at: float
    """Seconds from the start of its trial."""
    trial: str = ""
    what: str
    detail: str = ""
    decides: bool = False
    """The verdict rests on it."""


class Bar(Model):
    """A model call on the timeline, in seconds from the first."""

    label: str
    start: float
    end: float


class Span(Model):
    name: str
    span_id: str
    parent_id: str | None
    trace_id: str
    scope: str
    ours: bool
    start_ms: float
    duration_ms: float


class Repeats(Model):
    runs: int
    yes: int
    no: int
    unknown: int
    unsteady: list[str] = Field(default_factory=list)
    """The facts, and "verdict", that were not the same in every run."""


class Check(Model):
    holds: bool | None
    by: Literal["probe", "declared"]
    what: str
    source: str | None = None


class CrashPoint(Model):
    """A step of the clean run, and what came of a kill there."""

    number: int
    step: str
    holds: bool | None
    outcome: str = ""


class Finding(Model):
    """What a judge says of a history.

    Factories make the empty defaults, which Pydantic would otherwise deep-copy for every row.
    """

    status: Status = "ok"
    reason: str | None = None
    holds: bool | None = None
    verdict: str | None = None
    severity: tuple[int, int] | None = None
    """Of a no: its place on the probe's scale, and its extent. Greater is worse."""
    agent_broke: bool = False
    """Of an error: the agent itself raised, died, hung or strayed, so nothing else is to blame."""
    facts: dict[str, Fact] = Field(default_factory=dict)
    spread: dict[str, tuple[float, float]] = Field(default_factory=dict)
    """The lowest and highest value behind each median in `facts`."""
    unmeasured: dict[str, str] = Field(default_factory=dict)
    """Why a fact is null."""
    sweep: list[CrashPoint] = Field(default_factory=list)
    telling_trial: str | None = None
    """Of too many trials to retell, the one whose steps are kept."""
    rests_on: Notes = Field(default_factory=dict, exclude=True)
    """The deciding events. They are saved as the marks on the steps."""

    def on(self, *marks: Marks) -> Self:
        """The same finding, resting on these events too."""
        return self.model_copy(update={"rests_on": noted("", self.rests_on, *marks)})


class Evidence(Finding):
    wire: str | None = None
    """The API that its requests came on."""
    repeats: Repeats | None = None
    steps: list[Step] = Field(default_factory=list)
    timeline: list[Bar] = Field(default_factory=list)
    spans: list[Span] | None = None
    texts: dict[str, str] = Field(default_factory=dict)
    """The prompts and tool schemas that were sent, with random tokens blanked."""
    normalised_bytes: int | None = None
    """Request bytes without the paths and such whose length differs between machines."""
    history: str | None = None
    log: str | None = None
    """Both are relative to `results.json`."""

    @property
    def steps_by_trial(self) -> dict[str, list[Step]]:
        grouped: dict[str, list[Step]] = {}
        for step in self.steps:
            grouped.setdefault(step.trial, []).append(step)
        return grouped

    @property
    def varies(self) -> bool:
        """Some repeats held and some did not, so the answer rests on a race."""
        return bool(self.repeats and self.repeats.yes and self.repeats.no)


class Remedy(Evidence):
    """A remedy's answer, as the plain row tells it."""

    name: str | None = None
    harness: str | None = None
    """That of its own rows. A run from 0.1.0 has none: there it faced this probe alone."""
    what: str
    source: str | None = None


class Result(Evidence):
    harness: str
    case: str
    remedy: Remedy | None = None
    """Where this does not hold, the cheapest remedy that does."""
    same_as: str | None = None
    """In a remedy's row: it replaces nothing that the case uses, so the row is this harness's."""
    note: str | None = None
    """What the harness declares about this cell."""
    source: str | None = None
    """The framework's docs behind an `unsupported`."""
    account: str | None = None
    """For a user's agent that did not hold: what was done to it, and what happened."""
    advice: str | None = None
    """Likewise: what holds in its framework."""

    @property
    def probe(self) -> str | None:
        return self.case.removeprefix(PROBE_PREFIX) if self.case.startswith(PROBE_PREFIX) else None

    def lent_to(self, remedy: str) -> "Result":
        """Its steps and such stay with the plain row."""
        own = self.model_dump(exclude=BULK | {"harness", "remedy", "same_as"})
        return Result(harness=remedy, same_as=self.harness, **own)
