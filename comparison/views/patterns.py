"""The aligned trace: per pattern one table, then each harness's steps under identical headers."""

from collections.abc import Iterator

from comparison.evidence.results import Document, Result
from comparison.views import drawings
from comparison.views import harness_notes as notes
from comparison.views.blocks import (
    Block,
    Cell,
    Column,
    Heading,
    Items,
    Paragraph,
    Table,
    Verbatim,
    counted,
    figure,
)
from comparison.views.harness_notes import DECLARED

FAN_OUT = "orchestrator-workers"
GATE = "human-in-the-loop"
_OWNERS = {"planned": "code spreads a plan", "delegated": "the model calls the workers"}
_RELEASES = {
    "all arrived": "replies held until all had arrived",
    "idle": "replies held until no more requests came",
}
Line = tuple[Cell | str, Cell | str]


def page(document: Document) -> Iterator[Block]:
    if results := document.of_case(FAN_OUT):
        yield from fan_out_table(document, results)
        for result in results:
            if result.status in ("ok", "violated"):
                yield from _fan_out_steps(document, result)
    if results := [result for result in document.results if result.case.startswith(f"{GATE}/")]:
        yield from gate_table(document, results)
        for runs in notes.by_harness(results).values():
            if measured := [run for run in runs if run.status in ("ok", "violated")]:
                yield from _gate_steps(document, measured)


def fan_out_table(document: Document, results: list[Result]) -> Iterator[Block]:
    yield Heading(FAN_OUT)
    facts = {"subtasks": "subtasks", "peak": "peak_concurrency", "calls": "model_calls"}
    if any(result.facts.get("speed_up") for result in results):
        facts["speed-up"] = "speed_up"
    rows: list[list[Cell | str]] = [
        [
            *_identity(document, [result]),
            *(figure(result.facts.get(fact)) for fact in facts.values()),
            figure(result.facts.get("request_bytes")),
            figure(result.facts.get("fan_out")),
            notes.info_of(document, result.harness).fan_out,
        ]
        for result in results
        if result.status != "skipped"
    ]
    numbers = [Column(title, numeric=True) for title in (*facts, "bytes")]
    mechanism = Column(f"mechanism{DECLARED}", optional=True)
    if rows:
        yield Table([*_IDENTITY, *numbers, Column("fan-out"), mechanism], rows)
        yield Paragraph(
            "peak: workers in flight at once. planned: code spreads a structured plan. "
            "delegated: the model calls the workers.",
            "dim",
        )
    yield from notes.reasons(results)


def gate_table(document: Document, results: list[Result]) -> Iterator[Block]:
    yield Heading(GATE)
    cases = list(dict.fromkeys(result.case for result in results))
    rows: list[list[Cell | str]] = []
    for harness, runs in notes.by_harness(results).items():
        if notes.skipped_whole(runs):
            continue
        info = notes.info_of(document, harness)
        early = [run.facts.get("effects_before_decision") for run in runs]
        effects = {run.case: run.facts.get("effects") for run in runs}
        rows.append(
            [
                *_identity(document, runs),
                Cell(info.gate_kind, "warn" if info.gate_kind == "glue" else "plain"),
                figure(max((n for n in early if isinstance(n, int)), default=None)),
                *(figure(effects.get(case)) for case in cases),
                *(figure(runs[0].facts.get(fact)) for fact in ("model_calls", "request_bytes")),
                info.gate,
            ]
        )
    decisions = [case.partition("/")[2].replace("ask", "after") for case in cases]
    numbers = [Column(title, numeric=True) for title in ("before", *decisions, "calls", "bytes")]
    mechanism = Column(f"mechanism{DECLARED}", optional=True)
    if rows:
        yield Table([*_IDENTITY, Column(f"gate{DECLARED}"), *numbers, mechanism], rows)
        yield Paragraph(
            f"before, {', '.join(decisions)}: effects before the decision, and in all. "
            f"Calls and bytes are those of {cases[0]}.",
            "dim",
        )
    yield from notes.reasons(results)


_IDENTITY = [Column("harness"), Column("version"), Column("status")]


def _identity(document: Document, runs: list[Result]) -> list[Cell | str]:
    version = notes.info_of(document, runs[0].harness).version
    return [runs[0].harness, figure(version), notes.status(runs)]


def _fan_out_steps(document: Document, result: Result) -> Iterator[Block]:
    facts = result.facts
    workers = f"{counted(facts.get('worker_calls'), 'call')}, "
    workers += f"{figure(facts.get('peak_concurrency'))} at once"
    if release := _RELEASES.get(str(facts.get("released_when"))):
        workers += f" ({release})"
    if facts.get("speed_up"):
        workers += f", speed-up {figure(facts['speed_up'])}x"
    owner = _OWNERS.get(str(facts.get("fan_out")), "the model was never asked for a plan")
    plan = counted(facts.get("calls_before_workers"), "call")
    yield Heading(notes.title(document, result.harness), 2)
    yield Items(
        [
            (f"mechanism{DECLARED}", notes.info_of(document, result.harness).fan_out),
            ("plan", f"{counted(facts.get('subtasks'), 'subtask')} from {plan}; {owner}"),
            ("workers", workers),
            ("synthesis", f"{counted(facts.get('findings_in_synthesis'), 'finding')} reached it"),
            *(("timeline" * (n == 0), bar) for n, bar in enumerate(drawings.timeline(result))),
        ]
    )
    yield from spans(document, result)


def _gate_steps(document: Document, runs: list[Result]) -> Iterator[Block]:
    info, facts = notes.info_of(document, runs[0].harness), runs[0].facts
    keeper = {"framework": "; the framework stores it", "caller": "; the caller stores it"}
    pending = next((step.detail for step in runs[0].steps if step.what == "pause"), "never paused")
    lines: list[Line] = [
        (f"gate{DECLARED}", f"{info.gate} ({info.gate_kind})"),
        (f"resume{DECLARED}", info.resume + keeper.get(info.store, "")),
        ("pause", pending),
        (
            "before",
            _tally(facts.get("calls_before_decision"), facts.get("effects_before_decision")),
        ),
    ]
    for run in runs:
        calls = _since(run, "model_calls", "calls_before_decision")
        decision = str(run.facts.get("decision") or run.case.partition("/")[2])
        lines.append((decision, _tally(calls, _since(run, "effects", "effects_before_decision"))))
    yield Heading(notes.title(document, runs[0].harness), 2)
    yield Items(lines)
    for run in runs:
        yield from spans(document, run)


def _tally(calls: object, effects: object) -> str:
    numbers = [value if isinstance(value, int) else None for value in (calls, effects)]
    return f"{counted(numbers[0], 'model call')}, {counted(numbers[1], 'effect')}"


def _since(run: Result, total: str, before: str) -> int | None:
    whole, part = run.facts.get(total), run.facts.get(before)
    return whole - part if isinstance(whole, int) and isinstance(part, int) else None


def spans(document: Document, result: Result) -> Iterator[Block]:
    if result.spans is not None:
        source = notes.info_of(document, result.harness).tracing or "no named source"
        yield Paragraph(f"Spans of {result.case}, from{DECLARED} {source}:", "dim")
        yield Verbatim("\n".join(drawings.span_tree(result.spans)) or "none were exported")
