"""Blocks as Markdown."""

import re
from collections.abc import Iterable
from urllib.parse import quote

from harness_compare.views import blocks
from harness_compare.views.blocks import Block, Cell, cell, inert

_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "~": "&#126;", "$": "&#36;"}
_SPECIAL = re.compile(r"[\\`*\[\]|&<>~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-](?=[ #])")


def render(page: Iterable[Block]) -> str:
    cited: set[str] = set()
    return "\n\n".join(_block(block, cited) for block in page) + "\n"


def escape(value: Cell | str) -> str:
    line = " ".join(inert(cell(value).text).split())
    return _SPECIAL.sub(lambda found: _ENTITIES.get(found[0], f"\\{found[0]}"), line)


def _citing(value: Cell | str, cited: set[str]) -> str:
    link = cell(value).link
    if not link or link in cited or not link.startswith("https://"):
        return escape(value)
    cited.add(link)
    return f"{escape(value)} ([docs]({quote(inert(link), safe=':/?#&=%@+,;')}))"


def _in_a_table(value: Cell | str, cited: set[str]) -> str:
    return f"**{escape(value)}**" if cell(value).tone == "strong" else _citing(value, cited)


def _block(block: Block, cited: set[str]) -> str:
    match block:
        case blocks.Heading(text, level):
            return f"{'#' * (level + 1)} {escape(text)}"
        case blocks.Paragraph(text):
            return escape(text)
        case blocks.Table(columns, rows):
            header = [escape(column.title) for column in columns]
            rule = ["--:" if column.numeric else "---" for column in columns]
            body = [[_in_a_table(each, cited) for each in row] for row in rows]
            return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *body))
        case blocks.Items(lines):
            return "\n".join(
                f"- **{escape(label)}**: {_citing(value, cited)}"
                if escape(label)
                else f"    - {_citing(value, cited)}"
                for label, value in lines
            )
        case blocks.Verbatim(text, language):
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
            return f"{fence}{language}\n{inert(text)}\n{fence}"
