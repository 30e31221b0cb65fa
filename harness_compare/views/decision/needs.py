"""The needs, themes and presets that can be asked for."""

from collections.abc import Iterator
from typing import Any

from harness_compare.cases import themes
from harness_compare.views import commands
from harness_compare.views.blocks import Block, Heading, Items, Paragraph, Verbatim


def page(questions: dict[str, str]) -> Iterator[Block]:
    yield Heading("Needs, by theme")
    for theme, needs in themes.grouped(questions).items():
        yield Heading(theme, 2)
        yield Items([(need, _meaning(need, questions[need])) for need in needs])
    yield Heading("Presets, for an agent that…")
    yield Items(
        [
            line
            for name, preset in themes.PRESETS.items()
            for line in ((name, preset.title), ("", ", ".join(preset.needs)))
        ]
    )
    yield Paragraph("Give any need, theme or preset as --need, as often as you like:")
    yield Verbatim(commands.line("choose", "--need", next(iter(themes.PRESETS))), "sh")


def data(questions: dict[str, str]) -> dict[str, Any]:
    return {
        "needs": questions,
        "guides": {need: themes.guide(need)._asdict() for need in questions},
        "themes": themes.grouped(questions),
        "presets": {name: preset._asdict() for name, preset in themes.PRESETS.items()},
    }


def _meaning(need: str, question: str) -> str:
    return f"{themes.guide(need).title}: {question}" if need in themes.GUIDES else question
