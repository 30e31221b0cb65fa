"""All that a dimension can look at. What is missing raises, so it can never pass for a zero."""

from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import Distribution
from pathlib import Path

from packaging.utils import canonicalize_name

from comparison.evidence.history import History
from comparison.harnesses.catalog import Harness
from comparison.harnesses.engines import Engine
from comparison.harnesses.environments import Environment
from comparison.scorecard import case, footprint


class NotMeasured(Exception):
    pass


@dataclass
class Subject:
    harness: Harness
    environment: Environment | None
    engine: Engine | None
    recorded: History | None
    """None unless the row is ok."""
    price_as: str

    @property
    def history(self) -> History:
        if self.recorded is None:
            raise NotMeasured("it did not run")
        return self.recorded

    @cached_property
    def laps(self) -> list[History]:
        return [lap for trial in case.timed_trials(self.history) for lap in case.laps(trial)]

    @property
    def timed(self) -> History:
        if self.engine and not self.engine.real and self.recorded:
            raise NotMeasured(f"no timing is taken from the {self.engine.name} engine")
        if self.engine and self.engine.running and self.recorded:
            raise NotMeasured(f"the processes of your own {self.engine.name} cannot be measured")
        return self.history

    @property
    def files(self) -> list[Path]:
        found = self.harness.own_code
        if not found:
            raise NotMeasured("it has no pattern files")
        return found

    @cached_property
    def distributions(self) -> dict[str, Distribution]:
        if self.environment is None:
            raise NotMeasured("it is not installed")
        return footprint.needed(self.harness, self.environment)

    @property
    def framework(self) -> Distribution:
        name = canonicalize_name(next(iter(self.harness.manifest.packages), ""))
        if name not in self.distributions:
            raise NotMeasured("its manifest names no installed package")
        return self.distributions[name]
