"""A whole run: whichever of the patterns, probes and scorecard it holds."""

from collections.abc import Iterator

from comparison.evidence.results import Document
from comparison.views import harness_notes as notes
from comparison.views import patterns, probes, scorecard
from comparison.views.blocks import Block, Paragraph


def page(document: Document) -> Iterator[Block]:
    if model := document.settings.get("live_model"):
        yield Paragraph(f"Live model: {model}", "strong")
    yield from patterns.page(document)
    yield from probes.page(document)
    yield from scorecard.page(document)
    yield from notes.not_installed(document)
    yield from notes.caveats(document)
    if any(info.python for info in document.harnesses.values()):
        yield Paragraph(notes.DECLARED_KEY, "dim")
