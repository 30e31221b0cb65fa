"""Blocks in a terminal or a pipe."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import zip_longest

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from harness_compare.views import blocks
from harness_compare.views.blocks import Block, Cell, cell, inert

_STYLES = {
    "plain": "",
    "good": "green",
    "bad": "red",
    "warn": "yellow",
    "dim": "dim",
    "strong": "bold",
}
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}
_GAP = "  "
_SIGN_WIDTH = 3
_MAX_INDENT = 50
_MIN_WRAPPED = 10
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")


def render(page: Iterable[Block], console: Console) -> str:
    lines: list[Text] = []
    after_subheading = False
    for block in page:
        if lines and not after_subheading:
            lines.append(Text())
        after_subheading = isinstance(block, blocks.Heading) and block.level > 1
        lines += _lines(block, console)
    if console.color_system is None:
        return "\n".join(line.plain.rstrip() for line in lines)
    for line in lines:
        line.rstrip()
    with console.capture() as styled:
        console.print(Text("\n").join(lines), soft_wrap=True)
    return styled.get()


def _lines(block: Block, console: Console) -> Iterable[Text]:
    match block:
        case blocks.Heading(text, 1):
            rule = "─" * min(console.width, max(cell_len(text), 78))
            return [*_wrap(Cell(text, "strong"), console, console.width), Text(rule, "dim")]
        case blocks.Heading(text):
            return _wrap(Cell(text, "strong"), console, console.width)
        case blocks.Paragraph(text, tone):
            return _wrap(Cell(text, tone), console, console.width)
        case blocks.Table():
            return _table(block, console)
        case blocks.Items(lines):
            return _items(lines, console)
        case blocks.Verbatim(text, "sh"):
            commands = (_continued(line, console.width - 2) for line in inert(text).split("\n"))
            return [Text(f"  {line}") for command in commands for line in command]
        case blocks.Verbatim(text, language):
            styles = _DIFF_STYLES if language == "diff" else {}
            return [Text(f"  {line}", styles.get(line[:1], "")) for line in inert(text).split("\n")]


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


def _text(value: Cell | str) -> Text:
    shown = cell(value)
    text = Text(inert(shown.text).replace("\n", "\\n").replace("\t", "\\t"))
    text.stylize(_STYLES[shown.tone])
    return text


def _wrap(value: Cell | str, console: Console, width: int) -> Iterable[Text]:
    text = _text(value)
    return [text] if text.cell_len <= width else text.wrap(console, max(width, _MIN_WRAPPED))


def _items(lines: list[tuple[Cell | str, Cell | str]], console: Console) -> Iterator[Text]:
    labels = [_text(label) for label, _ in lines]
    indent = len(_GAP) * 2 + max((label.cell_len for label in labels), default=0)
    stacked = indent > min(console.width // 2, _MAX_INDENT)
    for label, (name, value) in zip(labels, lines, strict=True):
        lead = Text(_GAP) + label
        if stacked:
            for line in _wrap(name, console, console.width - len(_GAP)) if label else ():
                yield Text(_GAP) + line
            lead, indent = Text(), len(_GAP) * 2
        for line in _wrap(value, console, console.width - indent):
            yield lead + Text(" " * (indent - lead.cell_len)) + line
            lead = Text()


def _table(table: blocks.Table, console: Console) -> Iterable[Text]:
    header = [Text.assemble((inert(column.title), "bold")) for column in table.columns]
    rows = [header, *([_text(value) for value in row] for row in table.rows)]
    widths = {n: max(row[n].cell_len for row in rows) for n in range(len(header))}
    if narrowed := _narrowed(table, widths, console.width):
        return _wrapped(table, narrowed, console)
    optional = [n for n, column in enumerate(table.columns) if column.optional]
    gap = _GAP
    while sum(widths.values()) + len(gap) * (len(widths) - 1) > console.width:
        if optional:
            del widths[optional.pop()]
        elif gap == _GAP and not isinstance(table, blocks.Matrix):
            gap = " "
        elif isinstance(table, blocks.Matrix):
            return _signs(table, console)
        else:
            return _records(table, list(widths), console)
    for row in rows:
        for n, width in widths.items():
            row[n].align("right" if table.columns[n].numeric else "left", width)
    return [Text(gap).join(row[n] for n in widths) for row in rows]


def _narrowed(table: blocks.Table, widths: dict[int, int], room: int) -> list[int] | None:
    """The widths at which a table with prose fits, taking from the widest and breaking no word."""
    if not any(column.wraps for column in table.columns):
        return None
    least, now = [], list(widths.values())
    for n, column in enumerate(table.columns):
        texts = [_text(row[n]).plain for row in table.rows]
        parts = " ".join(texts).split() if column.wraps else texts
        least.append(max(map(cell_len, [*parts, *column.title.split(), " " * _MIN_WRAPPED])))
    while sum(now) + len(_GAP) * (len(now) - 1) > room:
        if not (spare := [n for n, width in enumerate(now) if width > least[n]]):
            return None
        now[max(spare, key=now.__getitem__)] -= 1
    return now


def _wrapped(table: blocks.Table, widths: list[int], console: Console) -> Iterator[Text]:
    header: list[Cell | str] = [Cell(column.title, "strong") for column in table.columns]
    for row in (header, *table.rows):
        cells = [_wrap(value, console, width) for value, width in zip(row, widths, strict=True)]
        for parts in zip_longest(*cells):
            line = [part or Text() for part in parts]
            for part, column, width in zip(line, table.columns, widths, strict=True):
                part.rstrip()
                part.align("right" if column.numeric else "left", width)
            yield Text(_GAP).join(line)


def _records(table: blocks.Table, shown: list[int], console: Console) -> Iterator[Text]:
    """A row at a time, for a terminal so narrow that figures would be cut."""
    for row in table.rows:
        yield _text(Cell(cell(row[0]).text, "strong"))
        yield from _items([(table.columns[n].title, row[n]) for n in shown[1:]], console)


def _signs(matrix: blocks.Matrix, console: Console) -> Iterator[Text]:
    titles = [cell_len(column.title) for column in matrix.columns[1:]]
    margin = max(*titles, *(_text(row[0]).cell_len + len(_GAP) for row in matrix.rows))
    per_band = max(1, (console.width - margin) // _SIGN_WIDTH)
    for first in range(1, len(matrix.columns), per_band):
        band = matrix.columns[first : first + per_band]
        # Each title ends above its column, since the room is on the left.
        for n, column in reversed(list(enumerate(band))):
            title = _text(Cell(column.title, "strong"))
            title.align("right", margin + n * _SIGN_WIDTH + 1)
            yield title + Text("│".rjust(_SIGN_WIDTH) * (len(band) - n - 1), "dim")
        for row in matrix.rows:
            line = _text(row[0])
            line.align("left", margin)
            for value in map(cell, row[first : first + per_band]):
                line += _text(Cell((value.brief or value.text).ljust(_SIGN_WIDTH), value.tone))
            yield line
        yield Text()
    # With its inner spaces masked, a sign stays on one line with its meaning.
    for key in textwrap.wrap(re.sub(r"(?<=\S) (?=\S)", "\0", matrix.key), console.width):
        yield _text(Cell(key.replace("\0", " "), "dim"))
