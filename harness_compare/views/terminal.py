"""Blocks in a terminal or a pipe."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

from rich.cells import cell_len, chop_cells

from harness_compare.views import blocks
from harness_compare.views.blocks import Block, Cell, Tone, cell, inert

if TYPE_CHECKING:
    from rich.console import Console

Line = list[Cell]
"""Pieces that are safe to print. A Rich `Text` for each would take most of a command's time."""

_STYLES: dict[Tone, str] = {
    "plain": "",
    "good": "green",
    "bad": "red",
    "warn": "yellow",
    "dim": "dim",
    "strong": "bold",
}
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad", "@": "dim"}
_GAP = 2
_SIGN_WIDTH = 3
_MAX_INDENT = 50
_MIN_WRAPPED = 10
_WORD = re.compile(r"\s*\S+\s*")
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")


def render(page: Iterable[Block], room: int) -> str:
    """With no colour. `room` is the width, here and below."""
    return "\n".join("".join([piece.text for piece in line]) for line in _page(page, room))


def in_colour(page: Iterable[Block], console: "Console") -> str:
    from rich.segment import Segment, Segments

    if console.color_system is None:
        return render(page, console.width)
    styles = {tone: console.get_style(style) for tone, style in _STYLES.items()}
    segments = []
    for line in _page(page, console.width):
        segments += [Segment(piece.text.expandtabs(), styles[piece.tone]) for piece in line]
        segments.append(Segment.line())
    with console.capture() as styled:
        console.print(Segments(segments), crop=False)
    return styled.get()


def _page(page: Iterable[Block], room: int) -> list[Line]:
    lines: list[Line] = []
    after_subheading = False
    for block in page:
        if lines and not after_subheading:
            lines.append([])
        after_subheading = isinstance(block, blocks.Heading) and block.level > 1
        lines += map(_without_trailing_space, _lines(block, room))
    return lines


def _without_trailing_space(line: Line) -> Line:
    for place in reversed(range(len(line))):
        if text := line[place].text.rstrip():
            return [*line[:place], Cell(text, line[place].tone)]
    return []


def _lines(block: Block, room: int) -> Iterable[Line]:
    match block:
        case blocks.Heading(text, level):
            title = [[each] for each in _wrap(Cell(text, "strong"), room)]
            rule = "─" * min(room, max(cell_len(text), 78))
            return [*title, [Cell(rule, "dim")]] if level == 1 else title
        case blocks.Paragraph(text, tone):
            return [[each] for each in _wrap(Cell(text, tone), room)]
        case blocks.Table():
            return _table(block, room)
        case blocks.Items(lines):
            return _items(lines, room)
        case blocks.Verbatim(text, "sh"):
            commands = (_continued(line, room - 2) for line in inert(text).split("\n"))
            return [[Cell(f"  {line}")] for command in commands for line in command]
        case blocks.Verbatim(text, language):
            tones = _DIFF_TONES if language == "diff" else {}
            return [[Cell(f"  {s}", tones.get(s[:1], "plain"))] for s in inert(text).split("\n")]


def _continued(command: str, width: int) -> list[str]:
    """Broken between its words, so that it can still be pasted."""
    if cell_len(command) <= width or command.startswith("#"):
        return [command]
    first, *words = _SHELL_WORD.findall(command)
    lines = [first]
    for word in words:
        if cell_len(f"{lines[-1]} {word} \\") > width:
            lines[-1:] = [f"{lines[-1]} \\", " "]
        lines[-1] += f" {word}"
    return lines


def _safe(value: Cell | str) -> Cell:
    shown = cell(value)
    if shown.text.isprintable():
        return shown
    return shown._replace(text=inert(shown.text).replace("\n", "\\n").replace("\t", "\\t"))


def _space(width: int) -> Cell:
    return Cell(" " * width)


def _aligned(piece: Cell, width: int, right: bool = False) -> Line:
    padding = _space(width - cell_len(piece.text))
    return [padding, piece] if right else [piece, padding]


def _wrap(value: Cell | str, width: int) -> list[Cell]:
    """By the columns that characters fill, which `textwrap` does not know."""
    shown = _safe(value)
    if cell_len(shown.text) <= width:
        return [shown]
    width, lines = max(width, _MIN_WRAPPED), list[str]()
    for word in _WORD.findall(shown.text):
        if lines and cell_len(lines[-1] + word.rstrip()) <= width:
            lines[-1] += word
        else:
            lines += chop_cells(word, width) if cell_len(word.rstrip()) > width else [word]
    return [Cell(line.rstrip(), shown.tone) for line in lines or [""]]


def _items(lines: list[tuple[Cell | str, Cell | str]], room: int) -> Iterator[Line]:
    labels = [_safe(label) for label, _ in lines]
    indent = _GAP * 2 + max((cell_len(label.text) for label in labels), default=0)
    stacked = indent > min(room // 2, _MAX_INDENT)
    for label, (_, value) in zip(labels, lines, strict=True):
        if stacked:
            above = _wrap(label, room - _GAP) if label.text else []
            yield from ([_space(_GAP), each] for each in above)
            label, indent = Cell(""), _GAP * 2
        for each in _wrap(value, room - indent):
            yield [_space(_GAP), *_aligned(label, indent - _GAP), each]
            label = Cell("")


def _table(table: blocks.Table, room: int) -> Iterable[Line]:
    header = [_safe(Cell(column.title, "strong")) for column in table.columns]
    rows = [header, *(list(map(_safe, row)) for row in table.rows)]
    widths = {n: max(cell_len(row[n].text) for row in rows) for n in range(len(header))}
    if narrowed := _narrowed(table, rows, widths, room):
        cells = ([_wrap(row[n], width) for n, width in narrowed.items()] for row in rows)
        lines = (parts for row in cells for parts in zip_longest(*row, fillvalue=Cell("")))
        return [_row(table, list(parts), narrowed, _GAP) for parts in lines]
    optional = [n for n, column in enumerate(table.columns) if column.optional]
    gap = _GAP
    while sum(widths.values()) + gap * (len(widths) - 1) > room:
        if optional:
            del widths[optional.pop()]
        elif isinstance(table, blocks.Matrix):
            return _signs(table, room)
        elif gap == _GAP:
            gap = 1
        else:
            return _records(table, list(widths), room)
    return [_row(table, row, widths, gap) for row in rows]


def _row(table: blocks.Table, row: list[Cell], widths: dict[int, int], gap: int) -> Line:
    line: Line = []
    for n, width in widths.items():
        line += [*_aligned(row[n], width, table.columns[n].numeric), _space(gap)]
    return line


def _narrowed(
    table: blocks.Table, rows: list[list[Cell]], widths: dict[int, int], room: int
) -> dict[int, int] | None:
    """The widths at which a table with prose fits, taking from the widest and breaking no word."""
    if not any(column.wraps for column in table.columns):
        return None
    least, now = [], dict(widths)
    for n, column in enumerate(table.columns):
        title, *texts = (row[n].text for row in rows)
        parts = " ".join(texts).split() if column.wraps else texts
        least.append(max(_MIN_WRAPPED, *map(cell_len, ["", *parts, *title.split()])))
    while sum(now.values()) + _GAP * (len(now) - 1) > room:
        if not (spare := [n for n, width in now.items() if width > least[n]]):
            return None
        now[max(spare, key=now.__getitem__)] -= 1
    return now


def _records(table: blocks.Table, shown: list[int], room: int) -> Iterator[Line]:
    """A row at a time, for a terminal so narrow that figures would be cut."""
    for row in table.rows:
        title = Cell(cell(row[0]).text, "strong")
        yield from ([each] for each in _wrap(title, room))
        filled = [n for n in shown[1:] if cell(row[n]).text]
        yield from _items([(table.columns[n].title, row[n]) for n in filled], room)


def _signs(matrix: blocks.Matrix, room: int) -> Iterator[Line]:
    titles = [_safe(Cell(column.title, "strong")) for column in matrix.columns]
    margin = max(
        *(cell_len(title.text) for title in titles[1:]),
        *(cell_len(_safe(row[0]).text) + _GAP for row in matrix.rows),
    )
    per_band = max(1, (room - margin) // _SIGN_WIDTH)
    for first in range(1, len(titles), per_band):
        band = titles[first : first + per_band]
        # Each title ends above its column, since the room is on the left.
        for n, title in reversed(list(enumerate(band))):
            later = Cell("│".rjust(_SIGN_WIDTH) * (len(band) - n - 1), "dim")
            yield [*_aligned(title, margin + n * _SIGN_WIDTH + 1, right=True), later]
        for row in matrix.rows:
            values = map(cell, row[first : first + per_band])
            signs = (
                Cell((each.brief or each.text).ljust(_SIGN_WIDTH), each.tone) for each in values
            )
            yield [*_aligned(_safe(row[0]), margin), *map(_safe, signs)]
        yield []
    # With its inner spaces masked, a sign stays on one line with its meaning.
    for key in textwrap.wrap(re.sub(r"(?<=\S) (?=\S)", "\0", matrix.key), room):
        yield [Cell(key.replace("\0", " "), "dim")]
