"""Starts and stops the services of the engine that a harness runs on, for one trial."""

from pathlib import Path

from comparison.harnesses.engines import Engine
from comparison.running.host import Program
from comparison.running.logs import Log


class Services:
    def __init__(self, engine: Engine | None, program: Program, folder: Path, log: Log) -> None:
        self.engine = engine
        self.variables: dict[str, str] = {}
        """What tells a harness process where the services are."""
        self.pids: list[int] = []

    async def start(self) -> None:
        """Start those that are not running, and wait until they are healthy."""

    async def kill(self) -> None:
        """SIGKILL them all. What they keep on disk stays for the next `start`."""
