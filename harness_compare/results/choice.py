"""Which frameworks meet a set of needs, each with one configuration."""

from dataclasses import dataclass
from typing import Literal

from harness_compare.errors import canonical, pick
from harness_compare.results.document import Document
from harness_compare.results.rows import PROBE_PREFIX, Result

Standing = Literal["qualifies", "with_remedy", "unknown", "excluded"]
BEST_FIRST: tuple[Standing, ...] = ("qualifies", "with_remedy", "unknown", "excluded")


@dataclass(frozen=True)
class Candidate:
    framework: str
    configuration: str
    evidence: dict[str, Result | None]
    """By need. None where the probe was not run."""
    violations: list[Result]
    """In any case at all. No need makes up for one."""

    @property
    def standing(self) -> Standing:
        """That of its worst need."""
        if self.violations:
            return "excluded"
        worst = max(map(standing, self.evidence.values()), key=BEST_FIRST.index)
        return (
            "with_remedy"
            if worst == "qualifies" and self.configuration != self.framework
            else worst
        )

    @property
    def qualifies(self) -> bool:
        return self.standing in ("qualifies", "with_remedy")

    @property
    def unmet(self) -> list[str]:
        """The needs that have no yes, unknown ones included."""
        return [need for need, row in self.evidence.items() if not (row and row.holds)]

    @property
    def misses(self) -> int:
        return len(self.violations) + len(self.unmet)

    @property
    def misses_by_one(self) -> bool:
        """It meets all of several needs but one, which it is known to miss, and broke no rule."""
        alone = not self.violations and len(self.unmet) == 1 < len(self.evidence)
        return alone and self.standing == "excluded"


def standing(result: Result | None) -> Standing:
    if result is None:
        return "unknown"
    if result.holds:
        return "qualifies"
    return "excluded" if result.holds is False or result.status == "unsupported" else "unknown"


def candidates(document: Document, needs: list[str]) -> list[Candidate]:
    """For each framework, the configuration that comes nearest. Of equals, the cheapest."""
    return [min(each, key=distance) for each in configurations(document, needs).values()]


def distance(candidate: Candidate) -> tuple[int, int]:
    return BEST_FIRST.index(candidate.standing), candidate.misses


def picked(document: Document, needs: list[str], name: str) -> Candidate:
    """A framework's name gives its nearest configuration, and `NAME+plain` its plain form."""
    nearest = {each.framework: each for each in candidates(document, needs)}
    every = [each for own in configurations(document, needs).values() for each in own]
    known = {each.configuration: each for each in every} | nearest
    plain = {f"{c.framework}+plain": c for c in every if c.configuration == c.framework}
    if canonical(name) in plain.keys() - known.keys():
        return plain[canonical(name)]
    return known[pick(name, known, "framework or configuration")]


def elsewhere(document: Document, candidate: Candidate) -> dict[str, Result | None]:
    """Its answers to the run's other probes, where they are not yes."""
    rows = {row.probe: row for row in document.results if row.harness == candidate.configuration}
    others = {each: rows.get(each) for each in document.probes if each not in candidate.evidence}
    return {probe: row for probe, row in others.items() if not (row and row.holds)}


def configurations(document: Document, needs: list[str]) -> dict[str, list[Candidate]]:
    """By framework: the plain form, and then its remedies from the cheapest."""
    rows: dict[str, dict[str, Result]] = {name: {} for name in document.harnesses}
    for row in document.results:
        rows.setdefault(row.harness, {})[row.case] = row
    found: dict[str, list[Candidate]] = {}
    for framework in dict.fromkeys(map(document.framework, document.harnesses)):
        plain = rows.get(framework, {})
        own = {
            name: rows[name] for name in (framework, *document.remedies(framework)) if name in rows
        }
        found[framework] = [
            Candidate(
                framework,
                name,
                {need: cases.get(PROBE_PREFIX + need) for need in needs},
                # A remedy is cleared of a violation only by facing that case itself.
                [row for row in (plain | _faced(cases)).values() if row.status == "violated"],
            )
            for name, cases in (own | _measured_alone(plain, needs)).items()
        ]
    return found


def _faced(cases: dict[str, Result]) -> dict[str, Result]:
    return {case: row for case, row in cases.items() if row.status not in ("skipped", "error")}


def _measured_alone(plain: dict[str, Result], needs: list[str]) -> dict[str, dict[str, Result]]:
    """0.1.0 ran a remedy on one probe, so nothing is known of it on any other."""
    return {
        f"{row.harness}+{row.probe}": {
            case: Result.model_validate(dict(row.remedy) | {"harness": row.harness, "case": case})
        }
        for case, row in plain.items()
        if row.remedy and not row.remedy.harness
        if row.probe in needs and row.remedy.holds is not False
    }


def baseline_suffices(document: Document, found: list[Candidate]) -> bool:
    return any(c.framework == document.baseline and c.standing == "qualifies" for c in found)
