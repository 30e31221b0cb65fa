"""The pattern `human-in-the-loop`: a tool with a side effect runs only once a person approves."""

from collections.abc import Iterator
from typing import Literal

from harness_compare.cases.pattern import Column, Declaration, Pattern, fact
from harness_compare.results.document import Document, HarnessInfo
from harness_compare.results.rows import Fact, Result
from harness_compare.results.wording import DECLARED, counted
from harness_compare.toml_files import Link

_GLUE = {"glue gate": "the framework has no tool approval, so our own code asks inside the tool"}
_KEEPERS = {
    "framework": "; the framework stores the pause",
    "caller": "; your code stores the pause",
}
_MOMENTS = {"approve": "approval", "reject": "rejection"}


class Gate(Declaration):
    kind: Literal["resumable", "inline", "glue"]
    """Glue is our own code inside the tool, where the framework has no tool approval."""
    resume: str
    store: Literal["framework", "caller", "none"]
    """Who keeps a paused run."""
    edits: bool = False
    """It runs an approved call with `Decision.edited`, by the framework's own means."""
    source: Link | None = None

    def described(self) -> dict[str, str]:
        return {"gate_kind": self.kind, "resume": self.resume, "store": self.store}

    def listed(self) -> dict[str, str]:
        return {"gate": self.kind}


def _decisions(results: list[Result]) -> dict[str, str]:
    """Each case's column title."""
    return {row.case: row.case.partition("/")[2].replace("ask", "after") for row in results}


def _columns(results: list[Result]) -> dict[str, Column]:
    def early(_: HarnessInfo, rows: list[Result]) -> Fact:
        counts = [row.facts.get("effects_before_decision") for row in rows]
        return max((count for count in counts if isinstance(count, int)), default=None)

    def effects(case: str) -> Column:
        return lambda _, rows: next((r.facts.get("effects") for r in rows if r.case == case), None)

    return {
        f"gate{DECLARED}": lambda info, _: info.declared("gate_kind"),
        "before": early,
        **{title: effects(case) for case, title in _decisions(results).items()},
        "calls": fact("model_calls"),
        "bytes": fact("request_bytes"),
    }


def _legend(results: list[Result]) -> str:
    cases = _decisions(results)
    moments = [
        f"after {_MOMENTS.get(title, 'your decision')} ({title})" for title in cases.values()
    ]
    return (
        f"Payments made: before the decision (before), {', '.join(moments)}. Calls and bytes are "
        f"those of {results[0].case}. A resumable gate can be decided from a new process, an "
        "inline one waits in its own, and glue is our code in the tool."
    )


def _steps(info: HarnessInfo, rows: list[Result]) -> Iterator[tuple[str, str]]:
    yield f"gate{DECLARED}", f"{info.declared('gate')} ({info.declared('gate_kind')})"
    yield f"resume{DECLARED}", info.declared("resume") + _KEEPERS.get(info.declared("store"), "")
    yield "pause", next((s.detail for s in rows[0].steps if s.what == "pause"), "never paused")
    yield (
        "before the decision",
        _tally(*map(rows[0].facts.get, ("calls_before_decision", "effects_before_decision"))),
    )
    for row in rows:
        calls = _since(row, "model_calls", "calls_before_decision")
        decision = str(row.facts.get("decision") or row.case.partition("/")[2])
        yield (
            f"after {_MOMENTS.get(decision, 'the decision')}",
            _tally(calls, _since(row, "effects", "effects_before_decision")),
        )


def _tally(calls: Fact, effects: Fact) -> str:
    return f"{counted(calls, 'model call')}, {counted(effects, 'payment')}"


def _since(row: Result, total: str, before: str) -> int | None:
    whole, part = row.facts.get(total), row.facts.get(before)
    return whole - part if isinstance(whole, int) and isinstance(part, int) else None


def _who_stores(document: Document, probes: list[str]) -> Iterator[str]:
    """For probes that restart a paused run, since there the storage is not the framework's."""
    names = [
        n for n, i in document.harnesses.items() if i.python and i.declared("store") == "caller"
    ]
    if names and any(
        probe.startswith(("approval-", "effect-", "survives-any-")) for probe in probes
    ):
        who = ", ".join(names)
        yield f"Your code stores the paused run, and nothing locks it{DECLARED}: {who}."


PATTERN = Pattern(
    name="human-in-the-loop",
    title="Approval gate",
    section="gate",
    declaration=Gate,
    columns=_columns,
    legend=_legend,
    steps=_steps,
    decisions=("approve", "reject", "ask"),
    warnings=lambda info: _GLUE if info.declared("gate_kind") == "glue" else {},
    probe_notes=_who_stores,
)
