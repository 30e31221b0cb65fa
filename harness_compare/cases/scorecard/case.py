"""The scorecard as a case: its trials, its judge, and the facts that no history holds."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from harness_compare import cases
from harness_compare.cases import selection
from harness_compare.cases.invariants import checked
from harness_compare.cases.scorecard import BY_PATTERN, SCORECARD, checks, dimensions, laps, prices
from harness_compare.cases.scorecard.footprint import Footprint, NotMeasured
from harness_compare.catalog.environments import Installation
from harness_compare.catalog.harnesses import Harness
from harness_compare.errors import BadInput
from harness_compare.results.history import History
from harness_compare.results.rows import Finding
from harness_compare.runner.case import Case, Checks, Rows
from harness_compare.runner.settings import Settings

T = TypeVar("T")
_PARTS = ("prompt_bytes", "tool_schema_bytes", "history_bytes")
_OVERHEADS = {
    "overhead_calls": "model_calls",
    "overhead_bytes": "request_bytes",
    **{f"overhead_{part}": part for part in (*_PARTS, "content_bytes", "other_bytes")},
}
# These hold an API's own framing, which is no framework's doing.
_ON_ONE_API = ["overhead_bytes", "overhead_other_bytes"]


def case(repeat: int, price_as: str | None, live_model: str | None) -> Case:
    if price_as and not prices.is_priced(price_as):
        raise BadInput(
            f"No price is known for {price_as!r}. Give a model that genai-prices lists, such as "
            f"{prices.DEFAULT_MODEL!r} or 'openrouter:openai/gpt-oss-120b'."
        )
    priced = price_as or live_model or prices.DEFAULT_MODEL
    timed = {f"repeat {number + 1}": laps.timed_laps for number in range(repeat)}
    probes = [selection.probes()[probe] for probe, _, _ in checks.BY_PROBE.values()]
    every = selection.of_patterns([], Settings(), everything=True)
    tasks = [each for each in every if each.name in BY_PATTERN.values()]
    scorecard = Case(
        SCORECARD,
        {**timed, laps.LINES: laps.counted_lines},
        partial(judge, priced),
        modules=tuple(pattern.module for pattern in cases.patterns(cases.DEFAULT_PATTERNS)),
        parts=("orchestrator_workers",),
        alone=True,
        builds_on=(*probes, *(replace(c, judge=partial(_with_costs, priced, c)) for c in tasks)),
        derive=derive,
        lacks_baseline=_has_a_delegated_fan_out,
        settings={"repeats": repeat, "price_as": priced, "priced_on": str(prices.PRICED_ON)},
    )
    return checked(scorecard)


def _with_costs(price_as: str, case: Case, history: History) -> Finding:
    """Any later trial is a control, and no part of the task."""
    if (finding := case.judge(history)).status != "ok":
        return finding
    return _measure(Finding(), dimensions.of_one_task(price_as), history.trial(history.given.trial))


def _costs_by_pattern(found: Finding, rows: Rows) -> None:
    for prefix, case in BY_PATTERN.items():
        row = rows[case]
        for fact in dimensions.of_one_task(""):
            value = row.facts.get(fact) if row.status == "ok" else None
            found.facts[f"{prefix}_{fact}"] = value
            if value is None:
                absent = row.status in ("unsupported", "skipped")
                why = f"it has no {case}" if absent else f"{case}: {row.status}: {row.reason}"
                found.unmeasured[f"{prefix}_{fact}"] = row.unmeasured.get(fact, why)


def _has_a_delegated_fan_out(measured: Iterable[Rows]) -> bool:
    shapes = (rows[SCORECARD].facts.get("fan_out") for rows in measured if SCORECARD in rows)
    return "delegated" in shapes


def judge(price_as: str, history: History) -> Finding:
    """Figures count only if every lap kept the pattern's contract."""
    if breach := laps.breach(history):
        return breach
    found = _measure(Finding(), dimensions.from_history(price_as), history)
    total, *parts = (int(found.facts[name] or 0) for name in ("request_bytes", *_PARTS))
    found.facts |= {"content_bytes": sum(parts), "other_bytes": total - sum(parts)}
    return found


def derive(
    harness: Harness, installation: Installation | None, rows: Rows, baselines: list[Rows]
) -> tuple[Finding, Checks]:
    own, found = rows[SCORECARD], Finding()
    if own.status != "ok":
        _leave_out(
            found, [*dimensions.from_history(""), "content_bytes", "other_bytes"], "it did not run"
        )
    _costs_by_pattern(found, rows)
    _measure(found, dimensions.FROM_HARNESS, harness)
    if installation:
        _measure(found, dimensions.FROM_FOOTPRINT, Footprint(installation))
    else:
        _leave_out(found, list(dimensions.FROM_FOOTPRINT), "it is not installed")
    scores: Checks = {}
    for score, names in checks.SCORES.items():
        scores[score] = {name: checks.answer(name, harness.manifest, rows) for name in names}
        found.facts[score] = sum(bool(check.holds) for check in scores[score].values())
        if left := [name for name, check in scores[score].items() if check.holds is None]:
            _leave_out(found, [score], f"not answered: {', '.join(left)}")
    # A delegated fan-out is more work than a planned one, whoever writes it.
    alike = (each[SCORECARD] for each in baselines)
    shape = own.facts.get("fan_out")
    baseline = next((row for row in alike if shape and row.facts.get("fan_out") == shape), None)
    found.facts["overhead_over"] = baseline.harness if baseline else None
    for overhead, fact in _OVERHEADS.items():
        mine, base = own.facts.get(fact), baseline.facts.get(fact) if baseline else None
        found.facts[overhead] = (
            mine - base if isinstance(mine, int) and isinstance(base, int) else None
        )
    if baseline and own.wire != baseline.wire:
        found.facts |= dict.fromkeys(_ON_ONE_API)
    return found, scores


def _measure(
    found: Finding, wanted: Mapping[str, Callable[[T], dimensions.Value]], of: T
) -> Finding:
    for name, measure in wanted.items():
        try:
            value = measure(of)
        except NotMeasured as reason:
            value, found.unmeasured[name] = None, str(reason)
        if isinstance(value, Sequence) and not isinstance(value, str):
            found.spread[name] = (min(value), max(value))
            value = statistics.median_low(value)
        found.facts[name] = value
    return found


def _leave_out(found: Finding, facts: list[str], why: str) -> None:
    found.facts |= dict.fromkeys(facts)
    found.unmeasured |= dict.fromkeys(facts, why)
