"""Fills in a run's scorecard rows, from its histories, sources and environments."""

import statistics
from collections.abc import Sequence

from comparison.cases.case import Case
from comparison.cases.probes import PROBES
from comparison.evidence import saved
from comparison.evidence.results import SCORECARD, Document, Result
from comparison.measuring.comparison_run import ComparisonRun
from comparison.scorecard import case, checks
from comparison.scorecard.dimensions import DIMENSIONS
from comparison.scorecard.subject import NotMeasured, Subject

_PARTS = ("prompt_bytes", "tool_schema_bytes", "history_bytes")
_OVERHEADS = {
    "overhead_calls": "model_calls",
    "overhead_bytes": "request_bytes",
    **{f"overhead_{part}": part for part in (*_PARTS, "other_bytes")},
}


def cases(repeat: int) -> list[Case]:
    return [*(PROBES[probe] for probe, _, _ in checks.BY_PROBE.values()), case.case(repeat)]


def complete(document: Document, run: ComparisonRun, price_as: str) -> None:
    rows = {row.harness: row for row in document.of_case(SCORECARD)}
    for entrant in run.entrants:
        row = rows[entrant.harness.name]
        kept = row.history if row.status == "ok" else None
        history = saved.load_history(run.archive.root / saved.RESULTS, kept)
        subject = Subject(entrant.harness, entrant.environment, entrant.engine, history, price_as)
        _measure(row, subject)
        _score(row, subject, document)
    baseline = rows.get(document.baseline or "")
    for row in rows.values():
        for overhead, fact in _OVERHEADS.items():
            own, base = row.facts.get(fact), baseline.facts.get(fact) if baseline else None
            row.facts[overhead] = (
                own - base if isinstance(own, int) and isinstance(base, int) else None
            )
    # The probes ran only to answer checks, which now carry their answers.
    document.results = list(rows.values())
    document.questions = {}


def _measure(row: Result, subject: Subject) -> None:
    for dimension in DIMENSIONS:
        name = dimension.__name__
        try:
            value = dimension(subject)
        except NotMeasured as reason:
            value, row.unmeasured[name] = None, str(reason)
        if isinstance(value, Sequence) and not isinstance(value, str):
            row.spread[name] = (min(value), max(value))
            value = statistics.median_low(value)
        row.facts[name] = value
    total, *parts = (row.facts[name] for name in ("request_bytes", *_PARTS))
    row.facts["other_bytes"] = (
        total - sum(part for part in parts if isinstance(part, int))
        if isinstance(total, int)
        else None
    )


def _score(row: Result, subject: Subject, document: Document) -> None:
    for score, names in checks.SCORES.items():
        answers = {name: checks.answer(name, subject.harness.manifest, document) for name in names}
        document.harnesses[row.harness].checks[score] = answers
        open_checks = [name for name, check in answers.items() if check.holds is None]
        row.facts[score] = None if open_checks else sum(bool(c.holds) for c in answers.values())
        if open_checks:
            row.unmeasured[score] = f"not answered: {', '.join(open_checks)}"
