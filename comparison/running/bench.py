"""What the trials of one harness share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from comparison.harnesses.engines import Engine
from comparison.running.host import Host, Program
from comparison.settings import Settings

if TYPE_CHECKING:
    from shared.llm.server import Server


@dataclass(frozen=True)
class Bench:
    settings: Settings
    server: "Server"
    program: Program
    host: Host | None
    """Forks each process. With none, each is a fresh interpreter."""
    engine: Engine | None
    pinned: Program | None = None
    """The pinned versions, when `program` runs on others."""
    on_traces: Callable[[bytes], None] | None = None
