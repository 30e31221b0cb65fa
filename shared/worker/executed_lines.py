"""Counts the distinct lines that some distributions' code runs, on all threads."""

import sys
import threading
from collections.abc import Sequence
from importlib import metadata
from types import FrameType
from typing import Any, Self


class LineCounter:
    """Create it before the warm-up: a thread is traced only if it starts afterwards."""

    def __init__(self, distributions: Sequence[str]) -> None:
        # By the files that each installed, since a namespace package has no one folder.
        self._files = {
            str(file.locate())
            for name in distributions
            for file in metadata.files(name) or ()
            if file.suffix == ".py"
        }
        if distributions and not self._files:
            raise LookupError("the framework's distributions list no Python file")
        self._lines: set[tuple[str, int]] = set()
        self._counting = False
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def __enter__(self) -> Self:
        self._counting = True
        return self

    def __exit__(self, *_: object) -> None:
        self._counting = False

    @property
    def count(self) -> int:
        return len(self._lines)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        return self._on_line if frame.f_code.co_filename in self._files else None

    def _on_line(self, frame: FrameType, event: str, argument: object) -> Any:
        if self._counting and event == "line":
            self._lines.add((frame.f_code.co_filename, frame.f_lineno))
        return self._on_line
