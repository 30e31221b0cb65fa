"""The pattern `handoff`: triage passes a conversation to one of two specialists, who answers."""

from collections.abc import Iterator

from harness_compare.cases.pattern import Declaration, Pattern, fact
from harness_compare.results.document import HarnessInfo
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED, counted


def _steps(info: HarnessInfo, rows: list[Result]) -> Iterator[tuple[str, str]]:
    facts = rows[0].facts
    yield f"mechanism{DECLARED}", info.declared("handoff")
    calls = counted(facts.get("handoff_calls"), "call")
    yield "hand-off", f"{calls}; the specialist sees {facts.get('specialist_sees')}"
    calls = counted(facts.get("next_message_calls"), "call")
    yield "next message", f"{calls}; it goes to {facts.get('next_message_to')}"


PATTERN = Pattern(
    name="handoff",
    title="Hand-off",
    section="handoff",
    declaration=Declaration,
    columns=lambda _: {
        "specialist sees": fact("specialist_sees"),
        "next message": fact("next_message_to"),
        "calls": fact("model_calls"),
        "bytes": fact("request_bytes"),
    },
    legend=lambda _: (
        "The user greets triage, asks a question that triage hands to a specialist, and writes "
        "once more. next message: who gets that last one first."
    ),
    steps=_steps,
)
