"""What the runner and the stimulus do."""

from typing import Any

from harness_compare.results.events.base import Event
from harness_compare.results.plan import Plan
from shared.contract import PendingCall


class Given(Event, kind="trial"):
    """What a trial was set up with."""

    live: bool
    model: str
    subtasks: int
    payment: dict[str, Any]
    delay_seconds: float
    real_engine: bool
    users_engine: bool = False
    wire: str | None = None
    """If one was asked for."""
    plan: Plan | None = None
    """For a user's own agent, which has neither the shared prompts nor the shared tools."""
    crash_at: int | None = None


class Launched(Event, kind="launched"):
    process: int
    action: str
    arguments: dict[str, Any]
    import_seconds: float | None = None


class Released(Event, kind="released"):
    held: int
    why: str


class Decided(Event, kind="decision"):
    call: PendingCall
    approved: bool
    reason: str
    edited: dict[str, Any] | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        """Those that the decision is on."""
        return self.edited or self.call.arguments


class Faulted(Event, kind="fault"):
    what: str
    whole: str = ""
    """The words of the reply as it would have been."""


class Killed(Event, kind="killed"):
    process: int


class Watched(Event, kind="watched"):
    """The stimulus has seen enough."""


class Starved(Event, kind="starved"):
    """The agent had to queue for a core or for us, so a time limit or a wait is lengthened."""

    seconds: float


class Memory(Event, kind="memory"):
    peak_bytes: int
    programs: list[str]
    slowdown: float = 1
    """How many times longer than on a free core a fixed piece of work took, around the laps."""
