"""Standard output holds the result and nothing else. All other words go to standard error."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from harness_compare.views.blocks import Block

_ASK_FOR_COLOUR = {"FORCE_COLOR", "TTY_COMPATIBLE"}


class Format(StrEnum):
    text = "text"
    json = "json"
    markdown = "markdown"


def emit(chosen: Format, page: "Iterable[Block]", as_json: Callable[[], str]) -> None:
    if chosen is Format.json:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        say(as_json())
    elif chosen is Format.markdown:
        from harness_compare.views import markdown

        say(markdown.render(page))
    else:
        say(_for_a_terminal(page))


def _for_a_terminal(page: "Iterable[Block]") -> str:
    from harness_compare.views import terminal

    # In a pipe, the same from any terminal, unless COLUMNS says otherwise.
    piped_width = None if sys.stdout.isatty() else shutil.get_terminal_size((100, 24)).columns
    if piped_width and not os.environ.keys() & _ASK_FOR_COLOUR:
        return terminal.render(page, piped_width)
    # It is slow to import, and only colour needs it.
    from rich.console import Console

    return terminal.in_colour(page, Console(width=piped_width))


def say(text: str) -> None:
    try:
        print(text.rstrip("\n"), flush=True)
    except OSError as error:
        # Or Python would try the failed output again on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader that has seen enough changes neither the work nor its exit status.
        if not isinstance(error, BrokenPipeError):
            raise


def complain(message: str) -> None:
    from harness_compare.views.blocks import inert

    print(inert(message), file=sys.stderr)
