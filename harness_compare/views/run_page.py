"""A whole run: whichever of the patterns, probes and scorecard it holds."""

from collections.abc import Iterator

from harness_compare.results.document import Document
from harness_compare.views import aligned, checked, probes, remedies, scorecard
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import Block, Heading, Paragraph
from harness_compare.views.findings import findings

_MORE = (
    "For the words behind each answer, give `show` a harness, or --full. `explain A B` sets two "
    "side by side."
)
_ANSWERS_AT_MOST = 200
"""With more cells than this, the words behind each would bury the matrix."""


def page(document: Document, full: bool = False) -> Iterator[Block]:
    if document.agents:
        yield from checked.page(document)
        return
    if model := document.settings.get("live_model"):
        yield Paragraph(f"Live model: {model}", "strong")
    brief, figures = document.overview(), document.overview(baselines=True)
    yield from aligned.page(figures, full)
    frameworks = set(map(document.framework, document.harnesses))
    in_words = full or len(brief.probes) * len(frameworks) <= _ANSWERS_AT_MOST
    if in_words:
        yield from probes.each_answer(brief)
    yield from remedies.page(document, in_full=brief is document)
    yield from probes.page(brief)
    yield from scorecard.page(figures)
    yield from notes.not_installed(brief)
    yield from notes.caveats(figures)
    if any(info.python for info in document.harnesses.values()):
        yield Paragraph(notes.DECLARED_KEY, "dim")
    if len(frameworks) > 1:
        yield Heading("findings")
        yield from map(Paragraph, findings(document))
    if not in_words:
        yield Paragraph(_MORE, "dim")
