"""The few shapes that every view is made of, so that each is written once for all formats."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple

Tone = Literal["plain", "good", "bad", "warn", "dim", "strong"]
STATUS_TONES: dict[str, Tone] = {
    "ok": "good",
    "violated": "bad",
    "error": "bad",
    "skipped": "dim",
    "unsupported": "dim",
}
# Control codes and direction overrides would let someone's text redraw or reorder ours.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Cell(NamedTuple):
    text: str
    tone: Tone = "plain"
    brief: str | None = None
    """Stands in for the text in a matrix that is too wide for the terminal."""
    link: str | None = None
    """The docs behind it. Markdown gives each link once."""


class Column(NamedTuple):
    title: str
    numeric: bool = False
    optional: bool = False
    """Left out when the terminal is too narrow."""
    wraps: bool = False
    """It holds prose, which may take several lines."""


class Heading(NamedTuple):
    text: str
    level: int = 1


class Paragraph(NamedTuple):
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


class Items(NamedTuple):
    """Labelled lines."""

    lines: list[tuple[Cell | str, Cell | str]]


class Verbatim(NamedTuple):
    text: str
    language: str = "text"


Block = Heading | Paragraph | Table | Items | Verbatim


def cell(value: Cell | str) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


def inert(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
