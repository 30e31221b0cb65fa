"""A check of a user's own agent: what held, what happened where it did not, and what to add."""

import json
from collections import Counter
from collections.abc import Iterator

from harness_compare.results.document import AgentInfo, Document
from harness_compare.results.rows import CLEAN_RUN, RACED, Result
from harness_compare.results.wording import counted, race_warning
from harness_compare.views import harness_notes as notes
from harness_compare.views import probes, sweeps
from harness_compare.views.blocks import (
    STATUS_TONES,
    Block,
    Cell,
    Heading,
    Items,
    Paragraph,
    Verbatim,
)


def page(document: Document) -> Iterator[Block]:
    for name, agent in document.agents.items():
        rows = document.only(name).results
        ran = [row for row in rows if row.status != "skipped"]
        yield Heading(notes.title(document, name))
        yield Items([(_answer(document, row), f"{_label(row)}: {_words(row)}") for row in ran])
        yield from _explanations(document, name)
        if agent.starter:
            yield Heading("A starter agent.toml", 2)
            yield Verbatim(agent.starter.rstrip(), "toml")
        if agent.races:
            yield Paragraph(race_warning(agent.races), "bad")
        yield Paragraph(_tally(document, rows), "strong")


def _explanations(document: Document, name: str) -> Iterator[Block]:
    rows = document.only(name).results
    for row in (row for row in rows if row.account or any(not p.holds for p in row.sweep)):
        yield Heading(_label(row), 2)
        yield Paragraph(row.account or row.reason or "")
        yield from sweeps.page(document, row)
        if row.advice:
            yield Paragraph(row.advice, "dim")
    lacking: dict[str, list[str]] = {}
    for row in (row for row in rows if row.status == "skipped"):
        lacking.setdefault(row.reason or "", []).append(_label(row))
    if lacking:
        yield Heading("Not run", 2)
        yield Items([("-", f"{', '.join(names)}: {lack}.") for lack, names in lacking.items()])
    yield from _surroundings(document.agents[name])


def _label(row: Result) -> str:
    return row.probe or row.case


def _answer(document: Document, row: Result) -> Cell:
    if not row.probe or row.status == "error":
        return Cell(row.status, STATUS_TONES[row.status])
    accepted = row.holds is False and not document.fails(row)
    return Cell(_excuse(row), "warn") if accepted else probes.answer(row)


def _excuse(row: Result) -> str:
    return "varying" if RACED in row.facts else "accepted"


def _words(row: Result) -> str:
    if row.probe:
        return probes.words(row).partition(": ")[2]
    if row.reason:
        return row.reason
    effects = counted(row.facts.get("effects"), "effect")
    calls = counted(row.facts.get("model_calls"), "model call")
    return f"{calls} and {effects}, with no fault" if row.case == CLEAN_RUN else effects


def _surroundings(agent: AgentInfo) -> Iterator[Block]:
    yield Heading("Surroundings", 2)
    lines: list[tuple[Cell | str, Cell | str]] = [("tools", ", ".join(agent.tools) or "none")]
    for address in agent.refused:
        line = f"allow = [{json.dumps(address)}]"
        lines.append(("refused", Cell(f"{address}. To let it through: {line}", "warn")))
    for request in agent.unlisted:
        line = f"effect = {json.dumps(request)}"
        lines.append(("not counted", Cell(f"{request}. To count it, give its call {line}", "warn")))
    yield Items([*lines, ("sandbox", Cell(agent.isolation, "dim"))])


def _tally(document: Document, rows: list[Result]) -> str:
    def outcome(row: Result) -> str:
        if document.fails(row):
            return "failed"
        if row.status in ("skipped", "error"):
            return "not run" if row.status == "skipped" else "not measured"
        return (
            _excuse(row) if row.holds is False else "held" if row.holds or not row.probe else "open"
        )

    counts = Counter(map(outcome, rows))
    order = ("failed", "not measured", "varying", "accepted", "open", "held", "not run")
    return ", ".join(f"{counts[each]} {each}" for each in order if counts[each]) + "."
