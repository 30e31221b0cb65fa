"""How a judge points at the events that its verdict rests on."""

from collections.abc import Iterable
from typing import Protocol, runtime_checkable


@runtime_checkable
class Numbered(Protocol):
    """An event, or a model call."""

    @property
    def n(self) -> int: ...


Notes = dict[int, str]
"""By an event's number: what the judge saw there that its step does not show, if anything."""
Marks = Numbered | Notes | Iterable["Marks"] | None


def noted(note: str, *marks: Marks) -> Notes:
    """Flattens the marks, and gives the note to each that has none."""
    notes: Notes = {}
    for mark in filter(None, marks):
        if isinstance(mark, Numbered):
            mark = {mark.n: ""}
        for n, own in (mark if isinstance(mark, dict) else noted("", *mark)).items():
            notes[n] = notes.get(n) or own or note
    return notes
