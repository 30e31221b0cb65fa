"""What a pattern's folder provides. Views load it, so it holds nothing that runs."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from harness_compare.cases import DEFAULT_PATTERNS
from harness_compare.results.document import Document, HarnessInfo
from harness_compare.results.rows import Fact, Result
from harness_compare.toml_files import Strict

Column = Callable[[HarnessInfo, list[Result]], Fact]
"""A harness's value, from its rows of the pattern."""


class Declaration(Strict):
    """What a harness says of itself, in the pattern's table of `harness.toml`."""

    mechanism: str

    def described(self) -> dict[str, str]:
        """For results, besides the mechanism."""
        return {}

    def listed(self) -> dict[str, str]:
        """For `list`."""
        return {}


@dataclass(frozen=True)
class Pattern:
    name: str
    title: str
    section: str
    """Its table in `harness.toml`, and the field of a result that holds the mechanism."""
    declaration: type[Declaration]
    columns: Callable[[list[Result]], dict[str, Column]]
    legend: Callable[[list[Result]], str]
    steps: Callable[[HarnessInfo, list[Result]], Iterable[tuple[str, str]]]
    tabled: tuple[str, ...] = ()
    """The steps whose differences its columns already show."""
    timeline: bool = False
    decisions: tuple[str, ...] = ()
    warnings: Callable[[HarnessInfo], dict[str, str]] = lambda _: {}
    """What a reader must know of a harness's results: a label, and the sentence behind it."""
    probe_notes: Callable[[Document, list[str]], Iterable[str]] = lambda *_: ()

    @property
    def module(self) -> str:
        """Its folder here, and its file in a harness."""
        return self.name.replace("-", "_")

    @property
    def optional(self) -> bool:
        return self.name not in DEFAULT_PATTERNS

    @property
    def probes(self) -> list[str]:
        files = (Path(__file__).parent / self.module / "probes").glob("[!_]*.py")
        return [file.stem.replace("_", "-") for file in files]


def fact(name: str) -> Column:
    return lambda _, rows: rows[0].facts.get(name)
