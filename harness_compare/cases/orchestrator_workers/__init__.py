"""The pattern `orchestrator-workers`: split a topic, answer each part, combine the findings."""

from collections.abc import Iterator

from harness_compare.cases.pattern import Column, Declaration, Pattern, fact
from harness_compare.results.document import Document, HarnessInfo
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED, counted, figure

_OWNERS = {
    "planned": "code starts the workers from a plan",
    "delegated": "the model calls the workers",
}
_RELEASES = {
    "all arrived": "we held their replies until all had asked",
    "idle": "we held their replies until no more asked",
}


def _columns(results: list[Result]) -> dict[str, Column]:
    facts = {"subtasks": "subtasks", "peak": "peak_concurrency", "calls": "model_calls"}
    if any(result.facts.get("speed_up") for result in results):
        facts["speed-up"] = "speed_up"
    facts |= {"bytes": "request_bytes", "fan-out": "fan_out"}
    return {title: fact(name) for title, name in facts.items()}


def _steps(info: HarnessInfo, rows: list[Result]) -> Iterator[tuple[str, str]]:
    facts = rows[0].facts
    workers = f"{counted(facts.get('worker_calls'), 'call')}, "
    workers += f"{figure(facts.get('peak_concurrency'))} at once"
    if release := _RELEASES.get(str(facts.get("released_when"))):
        workers += f" ({release})"
    if facts.get("speed_up"):
        workers += f", speed-up {figure(facts['speed_up'])}x"
    owner = _OWNERS.get(str(facts.get("fan_out")), "the model was never asked for a plan")
    plan = counted(facts.get("calls_before_workers"), "call")
    yield f"mechanism{DECLARED}", info.declared("fan_out")
    yield "plan", f"{counted(facts.get('subtasks'), 'subtask')} from {plan}; {owner}"
    yield "workers", workers
    yield "synthesis", f"it was given {counted(facts.get('findings_in_synthesis'), 'finding')}"


def _shapes(document: Document, probes: list[str]) -> Iterator[str]:
    if set(PATTERN.probes).isdisjoint(probes):
        return
    for shape, meaning in _OWNERS.items():
        if names := [name for name in document.harnesses if document.shape(name) == shape]:
            yield f"{shape.capitalize()} fan-out, where {meaning}: {', '.join(names)}."


PATTERN = Pattern(
    name="orchestrator-workers",
    title="Fan-out",
    section="fan_out",
    declaration=Declaration,
    columns=_columns,
    legend=lambda _: (
        "peak: the most workers running at once. calls, bytes: all requests to the model. planned: "
        "the model writes a plan, and code starts the workers. delegated: the model calls them."
    ),
    steps=_steps,
    timeline=True,
    probe_notes=_shapes,
)
