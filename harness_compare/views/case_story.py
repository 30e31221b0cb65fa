"""One case in full: its answer, steps, requests and log."""

from collections.abc import Iterator
from pathlib import Path

from harness_compare.errors import BadInput
from harness_compare.results import events, saved
from harness_compare.results.document import Document
from harness_compare.results.history import Call, History
from harness_compare.results.rows import Evidence, Result, Step
from harness_compare.results.wording import DECLARED, figure
from harness_compare.views import aligned, probes, sweeps
from harness_compare.views import harness_notes as notes
from harness_compare.views.blocks import Block, Cell, Heading, Items, Paragraph, Tone, Verbatim
from shared.llm.conversation import BadRequest, Message, Reply

_MAX_REQUESTS = 40
_DECIDES = "▶"


def page(results: list[Result], document: Document, file: Path) -> list[Block]:
    """`file` holds the document, and has the histories and logs beside it."""
    try:
        return [block for result in results for block in _case(document, result, file)]
    except (LookupError, TypeError, ValueError, BadRequest) as error:
        raise BadInput(f"{file}: the history is damaged.") from error


def _case(document: Document, result: Result, file: Path) -> Iterator[Block]:
    yield Heading(f"{notes.title(document, result.harness)}: {result.case}")
    if result.probe:
        yield Paragraph(f"Holds when {document.questions.get(result.probe, 'the probe says so')}.")
    if result.source:
        yield Paragraph(f"Source: {result.source}", "dim")
    if result.note:
        yield Paragraph(f"Note{DECLARED}: {result.note}")
    if result.same_as:
        yield Paragraph(
            f"The remedy replaces nothing that this case uses: the row is {result.same_as}'s."
        )
        result = document.find(result.same_as, result.case) or result
    yield from (Paragraph(text) for text in (result.account, result.advice) if text)
    yield from sweeps.page(document, result, every_step=True)
    yield from _evidence(result, bool(result.probe), file)
    yield from aligned.spans(document, result)
    if remedy := result.remedy:
        yield Heading(
            f"With the remedy{f' {remedy.harness}' * bool(remedy.harness)}: {remedy.what}"
        )
        yield Paragraph(f"Source: {figure(remedy.source)}", "dim")
        yield from _evidence(document.find(remedy.harness or "", result.case) or remedy, True, file)
    yield from notes.caveats(document, [result.harness])


def _evidence(evidence: Evidence, is_probe: bool, file: Path) -> Iterator[Block]:
    status = ": ".join(filter(None, [evidence.status, evidence.reason]))
    yield Items(
        [
            ("answer", probes.words(evidence)) if is_probe else ("status", status),
            *((name, figure(value)) for name, value in evidence.facts.items()),
        ]
    )
    if marked := any(step.decides for step in evidence.steps):
        yield Paragraph(f"{_DECIDES} marks the steps that this rests on.", "dim")
    for trial, steps in evidence.steps_by_trial.items():
        yield Heading(f"Steps: {trial}" if trial else "Steps", 2)
        yield Items([_step(step, marked) for step in steps])
    if lines := saved.read_beside(file, evidence.history):
        history = History(map(events.from_json, filter(None, lines.split("\n"))))
        for call in history.calls[:_MAX_REQUESTS]:
            yield from _request(call)
        if len(history.calls) > _MAX_REQUESTS:
            left = len(history.calls) - _MAX_REQUESTS
            yield Paragraph(f"{left} more requests are in {evidence.history}.", "dim")
    elif evidence.steps:
        yield Paragraph("The requests are not here: this run has no history beside it.", "dim")
    if log := saved.read_beside(file, evidence.log):
        yield Heading("Log", 2)
        yield Verbatim(log.rstrip())


def _step(step: Step, marked: bool) -> tuple[Cell, Cell]:
    tone: Tone = "strong" if step.decides else "plain"
    sign = _DECIDES if step.decides else "·"
    label = f"{sign} " * marked + f"{step.at:.3f} s  {step.what}"
    return Cell(label, tone), Cell(step.detail, tone)


def _request(call: Call) -> Iterator[Block]:
    request, conversation = call.request, call.conversation
    trial = f" ({request.trial})" if request.trial else ""
    yield Heading(f"Request {request.call}{trial}: {request.role}, {request.bytes:,} bytes", 2)
    lines: list[tuple[str, str]] = [(each.role, _said(each)) for each in conversation.messages]
    if conversation.tools:
        lines.append(("tools", ", ".join(tool.name for tool in conversation.tools)))
    if call.status == 200:
        lines.append(("→ reply", _said(call.answer)))
    else:
        lines.append((f"→ {call.status or ''}", call.problem or "never answered"))
    yield Items(list(lines))


def _said(message: Message | Reply) -> str:
    calls = [f"{call.name}({call.arguments})" for call in message.tool_calls]
    return " ".join(filter(None, [message.text, *calls]))
