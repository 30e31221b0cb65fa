"""On an engine, a pending call's id also says which pause it belongs to."""

from dataclasses import replace

from pydantic_ai import DeferredToolRequests, DeferredToolResults

from shared.contract import Decision, PendingCall

from .human_in_the_loop import answers, pending


def pending_at(pause: str, requests: DeferredToolRequests) -> list[PendingCall]:
    return [replace(call, id=f"{pause} {call.id}") for call in pending(requests)]


def answers_at(decisions: list[Decision]) -> tuple[str, DeferredToolResults]:
    """The decisions must be about one pause."""
    (pause,) = {decision.call.id.partition(" ")[0] for decision in decisions}
    approvals = {key.partition(" ")[2]: each for key, each in answers(decisions).approvals.items()}
    return pause, DeferredToolResults(approvals=approvals)
