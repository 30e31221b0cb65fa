"""The few shapes that every view is made of, so that each is written once for all formats."""

import re
from dataclasses import dataclass
from typing import Literal

from comparison.evidence.results import Fact

Tone = Literal["plain", "good", "bad", "warn", "dim", "strong"]
NOT_MEASURED = "n/a"
STATUS_TONES: dict[str, Tone] = {
    "ok": "good",
    "violated": "bad",
    "error": "bad",
    "skipped": "dim",
    "unsupported": "dim",
}
# Control codes and direction overrides would let someone's text redraw or reorder ours.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Cell:
    text: str
    tone: Tone = "plain"
    brief: str | None = None
    """Stands in for the text in a matrix that is too wide for the terminal."""


@dataclass(frozen=True)
class Column:
    title: str
    numeric: bool = False
    optional: bool = False
    """Left out when the terminal is too narrow."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 1


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = "plain"


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    rows: list[list[Cell | str]]


@dataclass(frozen=True)
class Matrix(Table):
    """A table whose cells can shrink to a sign each."""

    key: str = ""


@dataclass(frozen=True)
class Items:
    """Labelled lines."""

    lines: list[tuple[Cell | str, Cell | str]]


@dataclass(frozen=True)
class Verbatim:
    text: str
    language: str = "text"


Block = Heading | Paragraph | Table | Items | Verbatim


def cell(value: Cell | str) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


def inert(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def figure(value: Fact) -> str:
    """A fact as text. One that was not measured never looks like a zero."""
    if value is None:
        return NOT_MEASURED
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.6f}".rstrip("0").rstrip(".")
    return f"{value:,}" if isinstance(value, int) else value


def counted(value: Fact, noun: str) -> str:
    return f"{figure(value)} {noun}{'' if value == 1 else 's'}"
