"""A choice, as a decision record."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from harness_compare.cases import themes
from harness_compare.results import choice
from harness_compare.results.choice import Candidate, Standing
from harness_compare.results.document import Document
from harness_compare.results.rows import PROBE_PREFIX, Result
from harness_compare.results.wording import DECLARED
from harness_compare.views import harness_notes as notes
from harness_compare.views import probes, remedies
from harness_compare.views.blocks import Block, Cell, Heading, Items, Paragraph, Tone

GROUPS: dict[Standing, tuple[str, Tone]] = {
    "qualifies": ("Qualify", "good"),
    "with_remedy": ("Qualify with a remedy", "warn"),
    "excluded": ("Excluded", "bad"),
    "unknown": ("Unknown", "warn"),
}


def needs_page(questions: dict[str, str]) -> Iterator[Block]:
    yield Paragraph("Give any of these as --need, or a theme for all of its own. Each is met when:")
    for theme, needs in themes.grouped(questions).items():
        yield Heading(theme, 2)
        yield Items([(need, questions[need]) for need in needs])
    yield Heading("presets", 2)
    presets = themes.PRESETS.items()
    yield Items([(name, f"{each.title}: {', '.join(each.needs)}") for name, each in presets])


def page(
    document: Document, questions: dict[str, str], found: list[Candidate], with_links: bool
) -> Iterator[Block]:
    yield Heading("Choice of an agent framework")
    yield Paragraph(notes.provenance(document), "dim")
    yield Heading("Needs", 2)
    yield Items(list(questions.items()))
    yield Heading("Outcome", 2)
    yield Paragraph(_outcome(document, found), "strong")
    for standing, (title, tone) in GROUPS.items():
        lines: list[tuple[Cell | str, Cell | str]] = []
        for candidate in (c for c in found if c.standing == standing):
            version = document.info(candidate.configuration).version or ""
            label = Cell(f"{candidate.configuration} {version}".strip(), tone)
            first, *rest = _account(document, candidate, with_links)
            lines += [(label, first), *(("", each) for each in rest)]
        if lines:
            yield Heading(title, 2)
            yield Items(lines)
    yield Heading("Limits", 2)
    yield Paragraph(
        "Probes run against a fake model, and say nothing of answer quality. Each framework is "
        "shown in the one configuration that comes nearest. Unknown never counts as yes."
    )
    shown = document.only(
        *(c.configuration for c in found if c.configuration in document.harnesses)
    )
    kept = [c.configuration for c in found if c.standing != "excluded"]
    limits = [
        (name, f"limit{DECLARED}: {limit}")
        for name in kept
        if (remedy := document.info(name).remedy)
        for limit in remedy.limits
    ]
    if limits:
        yield Items(list(limits))
    yield from notes.wires(shown)
    yield from notes.on_probes(shown, list(questions))
    yield from notes.caveats(shown, kept)


def summary(
    document: Document, questions: dict[str, str], found: list[Candidate]
) -> dict[str, Any]:
    return {
        "needs": questions,
        "measured": min(origin.created for origin in document.measured),
        "no_framework_needed": choice.baseline_suffices(document, found),
        **{group: [c.framework for c in found if c.standing == group] for group in GROUPS},
        "configurations": {c.framework: c.configuration for c in found},
        "remedies": {
            c.configuration: remedy.model_dump()
            for c in found
            if (remedy := document.info(c.configuration).remedy)
        },
        "violations": {c.framework: _violations(c) for c in found if c.violations},
        "wires": {name: info.wire for name, info in document.harnesses.items()},
        "evidence": {
            c.framework: {need: _evidence(result, True) for need, result in c.evidence.items()}
            for c in found
        },
    }


def _outcome(document: Document, found: list[Candidate]) -> str:
    frameworks = [c for c in found if c.framework != document.baseline]
    groups = Counter(candidate.standing for candidate in frameworks)
    tally = (
        f"Frameworks that meet every need: {groups['qualifies']} of {len(frameworks)} by default, "
        f"and {groups['with_remedy']} more with a remedy."
    )
    unneeded = f"No framework is needed: the baseline, {document.baseline}, meets every need. "
    return unneeded * choice.baseline_suffices(document, found) + tally


def _account(document: Document, candidate: Candidate, with_links: bool) -> list[str]:
    """What the configuration is, and the needs that decide where it stands."""
    wanted = "qualifies" if candidate.standing == "with_remedy" else candidate.standing
    deciding = [
        f"{need}: {_evidence(result, with_links)}"
        for need, result in candidate.evidence.items()
        if choice.standing(result) == wanted and result not in candidate.violations
    ]
    told = [*_violations(candidate), *deciding]
    if remedy := document.info(candidate.configuration).remedy:
        link = f" ({remedy.source})" * bool(with_links and remedy.source)
        return [f"{remedy.what}{link}. Cost: {remedies.cost(remedy)}.", *told]
    probe = candidate.configuration.partition("+")[2]
    if (row := document.find(candidate.framework, PROBE_PREFIX + probe)) and row.remedy:
        link = f" ({row.remedy.source})" * bool(with_links and row.remedy.source)
        return [f"{row.remedy.what}{link}, which this run tried on {probe} alone.", *told]
    return told


def _violations(candidate: Candidate) -> list[str]:
    return [f"violated in {row.case}: {row.reason}" for row in candidate.violations]


def _evidence(result: Result | None, with_links: bool) -> str:
    if result is None:
        return "not run"
    said = probes.explanation(result, with_remedy=False).removeprefix("yes: ")
    return f"{said} ({result.source})" if with_links and result.source else said
