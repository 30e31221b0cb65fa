"""Blocks in a terminal or a pipe."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from harness_compare.views import blocks
from harness_compare.views.blocks import Block, Cell, Tone, cell, inert

Line = list[Cell]
"""Pieces that are safe to print. A `Text` for each would take most of a command's time."""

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
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")


def render(page: Iterable[Block], console: Console) -> str:
    lines: list[Line] = []
    after_subheading = False
    for block in page:
        if lines and not after_subheading:
            lines.append([])
        after_subheading = isinstance(block, blocks.Heading) and block.level > 1
        lines += _lines(block, console)
    if console.color_system is None:
        return "\n".join("".join([piece.text for piece in line]).rstrip() for line in lines)
    texts = [Text.assemble(*((each.text, _STYLES[each.tone]) for each in line)) for line in lines]
    for text in texts:
        text.rstrip()
    with console.capture() as styled:
        console.print(Text("\n").join(texts), soft_wrap=True)
    return styled.get()


def _lines(block: Block, console: Console) -> Iterable[Line]:
    match block:
        case blocks.Heading(text, level):
            title = [[each] for each in _wrap(Cell(text, "strong"), console, console.width)]
            rule = "─" * min(console.width, max(cell_len(text), 78))
            return [*title, [Cell(rule, "dim")]] if level == 1 else title
        case blocks.Paragraph(text, tone):
            return [[each] for each in _wrap(Cell(text, tone), console, console.width)]
        case blocks.Table():
            return _table(block, console)
        case blocks.Items(lines):
            return _items(lines, console)
        case blocks.Verbatim(text, "sh"):
            commands = (_continued(line, console.width - 2) for line in inert(text).split("\n"))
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


def _wrap(value: Cell | str, console: Console, width: int) -> list[Cell]:
    shown = _safe(value)
    if cell_len(shown.text) <= width:
        return [shown]
    lines = Text(shown.text).wrap(console, max(width, _MIN_WRAPPED))
    return [Cell(line.plain.rstrip(), shown.tone) for line in lines]


def _items(lines: list[tuple[Cell | str, Cell | str]], console: Console) -> Iterator[Line]:
    labels, room = [_safe(label) for label, _ in lines], console.width
    indent = _GAP * 2 + max((cell_len(label.text) for label in labels), default=0)
    stacked = indent > min(room // 2, _MAX_INDENT)
    for label, (_, value) in zip(labels, lines, strict=True):
        if stacked:
            above = _wrap(label, console, room - _GAP) if label.text else []
            yield from ([_space(_GAP), each] for each in above)
            label, indent = Cell(""), _GAP * 2
        for each in _wrap(value, console, room - indent):
            yield [_space(_GAP), *_aligned(label, indent - _GAP), each]
            label = Cell("")


def _table(table: blocks.Table, console: Console) -> Iterable[Line]:
    header = [_safe(Cell(column.title, "strong")) for column in table.columns]
    rows = [header, *(list(map(_safe, row)) for row in table.rows)]
    widths = {n: max(cell_len(row[n].text) for row in rows) for n in range(len(header))}
    if narrowed := _narrowed(table, rows, widths, console.width):
        cells = ([_wrap(row[n], console, width) for n, width in narrowed.items()] for row in rows)
        lines = (parts for row in cells for parts in zip_longest(*row, fillvalue=Cell("")))
        return [_row(table, list(parts), narrowed, _GAP) for parts in lines]
    optional = [n for n, column in enumerate(table.columns) if column.optional]
    gap = _GAP
    while sum(widths.values()) + gap * (len(widths) - 1) > console.width:
        if optional:
            del widths[optional.pop()]
        elif isinstance(table, blocks.Matrix):
            return _signs(table, console)
        elif gap == _GAP:
            gap = 1
        else:
            return _records(table, list(widths), console)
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


def _records(table: blocks.Table, shown: list[int], console: Console) -> Iterator[Line]:
    """A row at a time, for a terminal so narrow that figures would be cut."""
    for row in table.rows:
        title = Cell(cell(row[0]).text, "strong")
        yield from ([each] for each in _wrap(title, console, console.width))
        filled = [n for n in shown[1:] if cell(row[n]).text]
        yield from _items([(table.columns[n].title, row[n]) for n in filled], console)


def _signs(matrix: blocks.Matrix, console: Console) -> Iterator[Line]:
    titles = [_safe(Cell(column.title, "strong")) for column in matrix.columns]
    margin = max(
        *(cell_len(title.text) for title in titles[1:]),
        *(cell_len(_safe(row[0]).text) + _GAP for row in matrix.rows),
    )
    per_band = max(1, (console.width - margin) // _SIGN_WIDTH)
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
    for key in textwrap.wrap(re.sub(r"(?<=\S) (?=\S)", "\0", matrix.key), console.width):
        yield [Cell(key.replace("\0", " "), "dim")]
