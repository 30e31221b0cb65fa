"""What a run is asked to do. A scenario file and the command's options both end up here."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, get_args

from harness_compare.catalog.manifest import Manifest, Wire
from harness_compare.catalog.versions import Versions
from harness_compare.errors import BadInput, Unavailable, pick
from harness_compare.scenario import Scenario
from shared.contract import Decision, Endpoint, PendingCall

if TYPE_CHECKING:
    from harness_compare.server.live.model import LiveModel

_RELAYED = ("openai-chat", "openai-responses")


@dataclass
class Settings:
    scenario: Scenario = field(default_factory=Scenario)
    live: "LiveModel | None" = None
    versions: Versions = field(default_factory=Versions)
    install_all: bool = False
    paused_on: Versions = field(default_factory=Versions)
    """What an upgrade starts from, where that is not the pins."""
    wire: str | None = None
    needs_baseline: bool = False
    """The baseline runs in any case, on its own API if it lacks `wire`."""
    decision: str | None = None
    ask_person: Callable[[str, PendingCall], Awaitable[Decision]] | None = None
    """Given a harness's name and its pending call."""
    otel: bool = False
    otlp: str | None = None
    timeout: float | None = None
    repeat: int = 1
    crash_at: int | None = None
    """The one step of a sweep to kill at."""
    arguments: list[str] = field(default_factory=list)
    """Those of the command that a replay needs too."""
    on_event: Callable[[str], None] | None = None
    """Gets each event as it is recorded, as a line of JSON."""
    fork: bool = True
    jobs: int | None = None

    def __post_init__(self) -> None:
        # "nan" parses as a float and passes every range check.
        if self.timeout is not None and math.isnan(self.timeout):
            raise BadInput("--timeout must be a number of seconds.")
        if self.wire is not None:
            self.wire = pick(self.wire, get_args(Wire), "wire")
        elif self.live:
            # The one API that every compatible endpoint has.
            self.wire = _RELAYED[0]
        if self.live and self.wire not in _RELAYED:
            raise BadInput(f"--base-url relays {' and '.join(_RELAYED)}, and not {self.wire}.")

    def wire_for(self, manifest: Manifest) -> str:
        if self.wire and self.wire not in manifest.wires:
            if manifest.baseline and self.needs_baseline:
                return manifest.wire
            raise Unavailable(f"it speaks {', '.join(manifest.wires)}, and not {self.wire}")
        return self.wire or manifest.wire

    @property
    def model(self) -> str:
        """The name that harnesses are given, and that judges expect them to ask for."""
        return self.live.model if self.live else Endpoint.model

    @property
    def connections(self) -> int:
        """That a fan-out holds open at once. The relay to a live model doubles them."""
        return self.scenario.subtasks * (2 if self.live else 1)

    @property
    def deadline(self) -> float:
        """Seconds for one trial. The default allows for workers that run one at a time."""
        if self.timeout:
            return self.timeout
        if self.live:
            return 600
        return 90 + (2 * self.scenario.subtasks + 6) * (0.5 + self.scenario.delay_seconds)
