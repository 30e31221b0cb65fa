"""What a decision record says of its candidates: their answers, costs and shortfalls."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harness_compare.cases import DEFAULT_PATTERNS, themes
from harness_compare.cases.scorecard import SCORECARD
from harness_compare.results import choice
from harness_compare.results.choice import Candidate
from harness_compare.results.document import Document
from harness_compare.results.rows import PROBE_PREFIX, Fact, Result
from harness_compare.results.wording import DECLARED, NOT_MEASURED, figure, listed
from harness_compare.views import harness_notes as notes
from harness_compare.views import probes, remedies
from harness_compare.views.blocks import Block, Cell, Column, Matrix, Paragraph, Table

Line = tuple[Cell | str, Cell | str]
_SIGNS = (
    "✓ yes   ✓+ yes, thanks to the remedy   ✗ no   - unsupported   ‼ violated   ~ varies   "
    "? unknown   · skipped or not run"
)
_UNKNOWN = "Not known for"
_SHORTFALLS = {"no": "Fails", "violated": "Fails", "unsupported": "Has no feature for"}


@dataclass(frozen=True)
class Cost:
    """Of the plain form, then what a remedy adds to it. None is not measured."""

    licence: Fact
    services: list[str] | None
    packages: Fact
    remedy_services: list[str]
    remedy_packages: int
    remedy_lines: int | None
    fan_out_bytes: Fact
    """Of the configuration itself."""


def cost(document: Document, candidate: Candidate) -> Cost:
    card = document.find(candidate.framework, SCORECARD)
    facts = card.facts if card else {}
    services = str(facts.get("services")).split(", ")
    remedy = document.info(candidate.configuration).remedy
    is_plain = candidate.configuration == candidate.framework
    task = document.find(candidate.configuration, DEFAULT_PATTERNS[0])
    return Cost(
        licence=facts.get("licence"),
        services=[each for each in services if each != "none"] if facts.get("services") else None,
        packages=facts.get("packages"),
        remedy_services=remedy.services if remedy else [],
        remedy_packages=len(remedy.packages) if remedy else 0,
        remedy_lines=remedy.lines if remedy else 0 if is_plain else None,
        fan_out_bytes=task.facts.get("request_bytes") if task and task.status == "ok" else None,
    )


def costs(document: Document, found: list[Candidate]) -> Iterator[Block]:
    rows: list[list[Cell | str]] = []
    for candidate in found:
        own = cost(document, candidate)
        named = [*([NOT_MEASURED] if own.services is None else own.services), *own.remedy_services]
        services = ", ".join(named) or "none"
        packages = figure(own.packages) + f" +{own.remedy_packages}" * bool(own.remedy_packages)
        figures = map(figure, (own.remedy_lines, own.fan_out_bytes))
        rows.append([candidate.configuration, figure(own.licence), services, packages, *figures])
    words = [Column(title, wraps=True) for title in ("Licence", f"Services{DECLARED}")]
    numbers = [Column(title, True) for title in ("Packages", "Remedy lines", "Bytes sent")]
    yield Table([Column("Configuration"), *words, *numbers], rows)
    yield Paragraph(
        "The licence is the one that the framework's package states. Packages are those that it "
        "installs, plus any of the remedy's. Remedy lines are code that you would own. Bytes "
        f"are all the requests of one fan-out task. {NOT_MEASURED}: not measured, or not stated.",
        "dim",
    )


def answer(result: Result | None) -> Cell:
    return probes.answer(result) if result else Cell("not run", "dim", "·")


def by_remedy(document: Document, candidate: Candidate, need: str) -> bool:
    """It has a yes, where its plain form is known to have none."""
    own, plain = candidate.evidence[need], document.find(candidate.framework, PROBE_PREFIX + need)
    return bool(own and own.holds) and choice.standing(plain) == "excluded"


def matrix(document: Document, groups: dict[str, list[Candidate]], needs: list[str]) -> Matrix:
    def cell(candidate: Candidate, need: str) -> Cell:
        cured = by_remedy(document, candidate, need)
        return Cell("by remedy", "good", "✓+") if cured else answer(candidate.evidence[need])

    rows: list[list[Cell | str]] = []
    for title, found in groups.items():
        rows += [[Cell(title, "strong"), *[""] * len(needs)]] * bool(found)
        rows += [[c.configuration, *(cell(c, need) for need in needs)] for c in found]
    return Matrix([Column("Configuration"), *map(Column, needs)], rows, _SIGNS)


def name(document: Document, candidate: Candidate) -> str:
    """In full, with the version that was measured."""
    told = f"{notes.full_name(document, candidate.framework)} {version(document, candidate)}"
    if candidate.framework == document.baseline:
        told = "the baseline (no framework)"
    remedy = candidate.configuration.partition("+")[2]
    return told.strip() + f" with the remedy “{remedy}”" * bool(remedy)


def version(document: Document, candidate: Candidate) -> str:
    own, plain = map(document.info, (candidate.configuration, candidate.framework))
    return own.version or plain.version or ""


def remedy(document: Document, candidate: Candidate) -> Iterator[Line]:
    if info := document.info(candidate.configuration).remedy:
        yield "Remedy", Cell(f"{info.what} ({remedies.cost(info)})", link=info.source)
        return
    probe = candidate.configuration.partition("+")[2]
    if (row := document.find(candidate.framework, PROBE_PREFIX + probe)) and row.remedy:
        told = f"{row.remedy.what}, which this run tried on {probe} alone"
        yield "Remedy", Cell(told, link=row.remedy.source)


def limits(document: Document, candidate: Candidate) -> list[str]:
    info = document.info(candidate.configuration).remedy
    return info.limits if info else []


def elsewhere(document: Document, candidate: Candidate, in_words: bool = False) -> list[Line]:
    """What it lacks outside the needs."""
    rows = choice.elsewhere(document, candidate)
    if not rows and set(document.probes) - set(candidate.evidence):
        return [("Other needs", "It meets all that were probed.")]
    if in_words:
        return _shortfalls(rows, titled)
    grouped: dict[str, list[str]] = {}
    for probe, row in rows.items():
        grouped.setdefault(_SHORTFALLS.get(answer(row).text, _UNKNOWN), []).append(probe)
    return [(label, ", ".join(own)) for label, own in sorted(grouped.items())]


def reasons(candidate: Candidate, in_words: bool = False) -> list[Line]:
    """Why it does not qualify."""
    rows = {need: candidate.evidence[need] for need in candidate.unmet}
    unmet = {need: row for need, row in rows.items() if row not in candidate.violations}
    broken: list[Line] = [("Broke a rule", each) for each in violations(candidate)]
    return broken + _shortfalls(unmet, titled if in_words else str)


def _shortfalls(rows: dict[str, Result | None], named: Callable[[str], str]) -> list[Line]:
    """Needs that are missed for one reason share a line."""
    alike: dict[tuple[str, str, str | None], list[str]] = {}
    for need, row in rows.items():
        label = _SHORTFALLS.get(answer(row).text, _UNKNOWN)
        words = probes.words(row) if row else "not run"
        seen = words if label == _UNKNOWN else words.partition(": ")[2]
        alike.setdefault((label, seen, row.source if row else None), []).append(named(need))
    return [
        (label, Cell(listed(needs) + f" — {seen}" * bool(seen), link=link))
        for (label, seen, link), needs in sorted(alike.items(), key=lambda each: each[0][0])
    ]


def violations(candidate: Candidate) -> list[str]:
    return [f"violated in {row.case}: {row.reason}" for row in candidate.violations]


def titled(need: str) -> str:
    return f"{themes.guide(need).title} ({need})" if need in themes.GUIDES else need
