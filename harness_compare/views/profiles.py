"""All that can differ between two configurations, under labels that are the same for each.

To compare two, keep the labels that both have and whose values differ. A label is absent where
nothing was measured, so a remedy never shows its plain form's scorecard as its own.
"""

from dataclasses import dataclass

from harness_compare import cases
from harness_compare.cases.scorecard import BY_PATTERN, SCORECARD
from harness_compare.results.document import Document
from harness_compare.results.rows import Fact, Result
from harness_compare.results.wording import DECLARED
from harness_compare.views import probes

Facts = dict[str, Fact]
PARTS = {
    "prompt_bytes": "prompt",
    "tool_schema_bytes": "tool schemas",
    "history_bytes": "history",
    "other_bytes": "the API's framing",
}
_COSTS = {
    "licence": "licence",
    "services": f"services{DECLARED}",
    "packages": "packages installed",
    "install_mb": "MB installed",
    "import_ms": "ms to import",
    "latency_ms": "ms for a fan-out",
    "peak_rss_mb": "peak MB in memory",
}
_PREFIXES = {case: f"{prefix}_" for prefix, case in BY_PATTERN.items()}


@dataclass(frozen=True)
class Profile:
    answers: dict[str, str]
    """By probe: yes, no, unsupported, violated, varies or unknown."""
    cost: Facts
    requests: dict[str, Facts]
    """By case: its calls and bytes, and what the scorecard knows of where they go."""
    mechanisms: Facts
    code: dict[str, str]
    """By file. A remedy has its plain form's files too, if that is in the run."""


def profile(document: Document, name: str) -> Profile:
    info = document.info(name)
    rows = {row.case: row for row in document.results if row.harness == name}
    card = rows[SCORECARD].facts if SCORECARD in rows else {}
    lines = {f"lines for {p.name}": card.get(f"{p.section}_lines") for p in cases.patterns()}
    declared: Facts = {
        f"{each.name}{DECLARED}": info.declared(each.section) or None for each in cases.patterns()
    }
    declared[f"resuming{DECLARED}"] = info.declared("resume") or None
    return Profile(
        answers={
            row.probe: probes.answer(row).text
            for row in rows.values()
            if row.probe and row.status != "skipped"
        },
        cost=_measured({label: card.get(fact) for fact, label in _COSTS.items()} | lines),
        requests={
            case: facts
            for case, row in rows.items()
            if not row.probe and case != SCORECARD and (facts := _requests(row, card))
        }
        | _parts(rows.get(SCORECARD)),
        mechanisms=_measured({"model API": info.wire, "engine": info.engine} | declared),
        code=document.info(document.framework(name)).code | info.code,
    )


def differing(one: Facts, other: Facts) -> dict[str, tuple[Fact, Fact]]:
    return {k: (value, other[k]) for k, value in one.items() if other.get(k, value) != value}


def _requests(row: Result, card: Facts) -> Facts:
    if row.status != "ok":
        return {}
    facts = {
        "shape": row.facts.get("fan_out"),
        "model calls": row.facts.get("model_calls"),
        "bytes sent": row.facts.get("request_bytes"),
        "bytes of tool schemas in each request": row.facts.get("tool_schema_bytes"),
    }
    if prefix := _PREFIXES.get(row.case):
        facts["bytes of text and schemas"] = card.get(f"{prefix}content_bytes")
        facts["estimated USD"] = card.get(f"{prefix}cost_usd")
    return _measured(facts)


def _parts(card: Result | None) -> dict[str, Facts]:
    """The scorecard's fan-out is a median over other topics, so it stands apart."""
    if not card or card.status != "ok":
        return {}
    facts = {"bytes sent": card.facts.get("request_bytes")}
    facts |= {f"of which {label}": card.facts.get(fact) for fact, label in PARTS.items()}
    return {
        "the scorecard's fan-out": _measured(facts | {"estimated USD": card.facts.get("cost_usd")})
    }


def _measured(facts: Facts) -> Facts:
    return {label: value for label, value in facts.items() if value is not None}
