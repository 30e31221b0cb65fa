"""What changed between two runs, with timing noise and random tokens left out."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

from harness_compare.results.document import Document, HarnessInfo
from harness_compare.results.rows import (
    PROBE_PREFIX,
    RACED,
    TIMINGS,
    UPGRADE,
    Evidence,
    Fact,
    Result,
)
from harness_compare.results.texts import line_diff, normalise

Kind = Literal["regression", "lost", "improvement", "changed", "new"]

# These depend on timing or thread order, so two runs of the same versions differ in them.
NOISY = {
    "peak_rss_mb",
    "executed_lines",
    "unseen_programs",
    "seconds",
    "speed_up",
    "attempts_so_far",
    "released_when",
    "error",
    "crashed_at",
    "model_calls_after_cancel",
    "runs_with_a_used_id",
    "broken_steps",
}
_SIZES = ("_bytes", "_tokens", "cost_usd")
_SAID = attrgetter("status", "holds", "verdict", "reason")


@dataclass(frozen=True)
class Change:
    kind: Kind
    harness: str
    case: str
    what: str
    old: Fact
    new: Fact
    text_diff: str | None = None


def between(old: Document, new: Document) -> list[Change]:
    changes: list[Change] = []
    for name in dict.fromkeys([*old.harnesses, *new.harnesses]):
        before, after = old.harnesses.get(name), new.harnesses.get(name)
        if before and after and before.python and after.python:
            told = {(c.what, c.old, c.new) for c in changes if c.harness == new.framework(name)}
            changes += [
                c for c in _environment(name, before, after) if (c.what, c.old, c.new) not in told
            ]
    same_cores = old.machine.get("cores") == new.machine.get("cores")
    earlier = {(row.harness, row.case): row for row in old.results}
    later = {(row.harness, row.case): row for row in new.results}
    for key in {**earlier, **later}:
        if all(key in rows and rows[key].same_as for rows in (earlier, later)):
            continue
        changes += _row(*key, earlier.get(key), later.get(key), same_cores)
    return changes


def exit_status(changes: list[Change]) -> int:
    kinds = {change.kind for change in changes}
    return 1 if "regression" in kinds else 3 if "lost" in kinds else 0


def _environment(name: str, old: HarnessInfo, new: HarnessInfo) -> Iterator[Change]:
    before = {"Python": old.python, "engine": old.engine, **old.packages}
    after = {"Python": new.python, "engine": new.engine, **new.packages}
    if old.wire and new.wire:
        before["API"], after["API"] = old.wire, new.wire
    for what in {**before, **after}:
        if before.get(what) != after.get(what):
            yield Change("changed", name, "packages", what, before.get(what), after.get(what))


def _answered(evidence: Evidence | None, is_probe: bool) -> bool:
    if evidence is None or evidence.status in ("error", "skipped"):
        return False
    return not is_probe or evidence.holds is not None or evidence.varies or evidence.status != "ok"


def _good(evidence: Evidence) -> bool:
    return evidence.status == "ok" and evidence.holds is not False


def _outcome(evidence: Evidence | None) -> str:
    if evidence is None:
        return "not run"
    if evidence.holds is not None and evidence.status == "ok":
        return f"{'yes' if evidence.holds else 'no'}: {evidence.verdict}"
    if evidence.varies and evidence.status == "ok":
        return evidence.verdict or "varies"
    why = evidence.reason or evidence.verdict
    return normalise(f"{evidence.status}: {why}") if why else evidence.status


def _got_worse(old: Evidence, new: Evidence, same_cores: bool) -> bool:
    """Of two answers that are both bad."""
    if new.status == "violated":
        return old.reason != new.reason
    if not old.severity or not new.severity:
        return False
    # The width of a default thread pool depends on the machine.
    if not same_cores and "peak_concurrency" in new.facts:
        return new.severity[0] > old.severity[0]
    return new.severity > old.severity


def _kind(case: str, old: Evidence | None, new: Evidence | None, same_cores: bool) -> Kind | None:
    was, now = (_answered(each, case.startswith(PROBE_PREFIX)) for each in (old, new))
    if new and now and not was:
        # The upgrade probe compares two versions itself, so it has no earlier answer to lose.
        broke = new.status == "violated" or (case == PROBE_PREFIX + UPGRADE and new.holds is False)
        never_holds_now = old and old.repeats and old.repeats.yes and new.repeats and not new.holds
        return "regression" if broke or never_holds_now else "new"
    if not now:
        # A cell that held, and now gave a no in the repeats that could be judged, is worse.
        flaky = new and new.repeats and new.repeats.no and old and old.holds
        return (
            "regression" if flaky or (was and new and new.agent_broke) else "lost" if was else None
        )
    assert old and new
    if new.status == "violated" and old.status != "violated":
        # The same race may have lain behind the old no, which is no pass either.
        return "changed" if RACED in new.facts and old.holds is False else "regression"
    if RACED in old.facts | new.facts:
        if RACED not in new.facts and new.holds is False:
            # A race may lose in every try, but it does not explain a worse no.
            return "regression" if _got_worse(old, new, same_cores) else "changed"
        return None if old.holds == new.holds else "changed"
    if old.varies or new.varies:
        # A race may fall either way in any run, so only a steady yes has something to lose.
        return "regression" if old.holds else None if old.varies == new.varies else "changed"
    if _good(old) != _good(new):
        return "regression" if _good(old) else "improvement"
    # Where the old answer rested on a race, its worst form may not have been seen.
    if "verdict" not in _unsteady(old) and _got_worse(old, new, same_cores):
        return "regression"
    if _SAID(old) == _SAID(new) or "verdict" in _unsteady(old, new):
        return None
    return "changed" if _outcome(old) != _outcome(new) else None


def _unsteady(*runs: Evidence) -> set[str]:
    return {name for run in runs if run.repeats for name in run.repeats.unsteady}


def _is_noisy(fact: str, *runs: Evidence) -> bool:
    return fact.removeprefix("streamed_") in NOISY or fact in _unsteady(*runs)


def _is_jitter(row: Result, fact: str, new: Fact) -> bool:
    """As from a longer path. A row's normalised size does not cover all that a scorecard counts."""
    old = row.facts[fact]
    numbers = isinstance(old, int | float) and isinstance(new, int | float)
    # A scorecard counts each further pattern's calls and sizes under one prefix.
    of_another_pattern = not row.probe and f"{fact.partition('_')[0]}_model_calls" in row.facts
    close = numbers and math.isclose(float(old or 0), float(new or 0), rel_tol=0.02)
    return fact.endswith(_SIZES) and (close or not of_another_pattern)


def _row(
    harness: str, case: str, old: Result | None, new: Result | None, same_cores: bool
) -> Iterator[Change]:
    if kind := _kind(case, old, new, same_cores):
        yield Change(kind, harness, case, "result", _outcome(old), _outcome(new))
    if not old or not new or not {old.status, new.status} <= {"ok", "violated"}:
        return
    # A remedy with rows of its own is compared there.
    alone = old.remedy and not old.remedy.harness and (old.remedy.holds or new.remedy)
    if alone and not new.holds and (kind := _kind(case, old.remedy, new.remedy, same_cores)):
        yield Change(kind, harness, case, "remedy", _outcome(old.remedy), _outcome(new.remedy))
    same_size = old.normalised_bytes is not None and old.normalised_bytes == new.normalised_bytes
    for fact, before in old.facts.items():
        after = new.facts.get(fact)
        if fact in ("engine", *TIMINGS) or before == after or (old.probe and fact not in new.facts):
            continue
        if before is not None and after is None and not old.probe and new.status == "ok":
            yield Change("lost", harness, case, fact, before, after)
        elif not _is_noisy(fact, old, new) and not (same_size and _is_jitter(old, fact, after)):
            yield Change("changed", harness, case, fact, before, after)
    for what in {**old.texts, **new.texts} if old.texts and new.texts else ():
        if diff := line_diff(old.texts.get(what, ""), new.texts.get(what, "")):
            yield Change("changed", harness, case, what, None, None, diff)
