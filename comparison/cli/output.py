"""Standard output holds the result and nothing else. All other words go to standard error."""

import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from comparison.views.blocks import Block


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


def emit(chosen: Format, page: "Iterable[Block]", as_json: Callable[[], str]) -> None:
    if chosen is Format.json:
        sys.stdout.buffer.write(as_json().rstrip().encode() + b"\n")
    elif chosen is Format.markdown:
        from comparison.views import markdown

        sys.stdout.write(markdown.render(page))
    else:
        from rich.console import Console

        from comparison.views import terminal

        console = Console(highlight=False, width=None if sys.stdout.isatty() else _piped_width())
        with console.capture() as captured:
            terminal.show(page, console)
        sys.stdout.write(captured.get())
    sys.stdout.flush()


def _piped_width() -> int:
    """The same from any terminal, unless COLUMNS says otherwise."""
    import shutil

    return shutil.get_terminal_size((100, 24)).columns


def complain(message: str) -> None:
    from comparison.views.blocks import inert

    print(inert(message), file=sys.stderr)
