"""Which harnesses a command is about, and on which versions."""

from dataclasses import dataclass
from pathlib import Path

from comparison.errors import BadInput, split_names
from comparison.harnesses import catalog
from comparison.harnesses.catalog import Harness


@dataclass(frozen=True)
class Selection:
    harnesses: list[Harness]
    named: set[str]
    """Asked for by name, so that skipping one is a failure to measure."""
    install_all: bool


def select(
    only: list[str] | None, everything: bool, paths: list[Path] | None, with_baseline: bool = False
) -> Selection:
    if only and everything:
        raise BadInput("Give --only or --all, not both.")
    own = [catalog.load(path) for path in paths or []]
    known = catalog.discover(own)
    named = {*split_names(only or [], known, "harness"), *(harness.name for harness in own)}
    if only and not named:
        raise BadInput("--only names no harness.")
    chosen = [
        harness
        for name, harness in known.items()
        if not only or name in named or (with_baseline and harness.manifest.baseline)
    ]
    return Selection(chosen, named, everything)
