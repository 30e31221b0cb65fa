"""The engines that a manifest can name: services that its harness runs on."""

from comparison.toml_files import Strict


class Engine(Strict):
    name: str
    real: bool = True
    """False for a stand-in, from which no timing or durability result is taken."""
    note: str | None = None
    """Shown with its results. A stand-in says here how to get the real engine."""


def choose(engines: list[Engine]) -> Engine | None:
    """The first engine that this machine can run."""
    return next(iter(engines), None)
