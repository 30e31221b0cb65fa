"""The words in which a judge answers."""

import re
from collections.abc import Callable, Iterable
from enum import Enum
from typing import Self

from harness_compare.results import events
from harness_compare.results.history import Call, History
from harness_compare.results.marks import Marks, noted
from harness_compare.results.rows import Fact, Finding
from shared.llm import markers
from shared.llm.conversation import BadRequest, check_tool_calls

# A shorter --timeout may stop a run that is rightly waiting, as for a retry.
_HANG_SECONDS = 60
_NEWS_OF_FAILURE = re.compile(
    r"(?<!no )(?<!0 )(?<!without )(error|fail|exception|could not|\b400\b)", re.IGNORECASE
)
_FAULTS = (events.Killed, events.Faulted, events.Cancelled, events.PolicyRaised)


class Why(str):
    """How a run fell short, in words, with the events that show it."""

    marks: Marks

    def __new__(cls, words: str, *marks: Marks) -> Self:
        why = super().__new__(cls, words)
        why.marks = noted("", *marks)
        return why


Breach = Callable[[History], Why | None]
"""Says how a run that returned did not do its task."""


def yes(verdict: str, **facts: Fact) -> Finding:
    return Finding(holds=True, verdict=verdict, facts=facts)


class Scale(Enum):
    """A probe's ways to say no, from best to worst, so that `diff` sees one get worse."""

    def __call__(self, detail: object = "", extent: int = 0, /, **facts: Fact) -> Finding:
        """`detail` fills the verdict's `{}`. Of two alike, the one of greater `extent` is worse."""
        severity = (list(type(self)).index(self), extent)
        verdict = self.value.format(detail)
        no = Finding(holds=False, verdict=verdict, severity=severity, facts=facts)
        return no.on(detail.marks) if isinstance(detail, Why) else no


def violated(why: Why, facts: dict[str, Fact]) -> Finding:
    return Finding(status="violated", reason=str(why), facts=facts).on(why.marks)


def fault_and_end(history: History) -> Marks:
    """The first fault or kill, and how the run ended."""
    faults = (each for each in history.events if isinstance(each, _FAULTS))
    return next(faults, None), history.ending


def unknown(history: History, missed: str) -> Finding:
    """The stimulus never reached its target, or the run could not be followed to its end."""
    if missing := history.first(events.Missing):
        return Finding(status="skipped", reason=missing.error)
    if isinstance(history.ending, events.Unloadable):
        missed = ""
    return cannot_tell(": ".join(filter(None, [missed, failure(history)])))


def cannot_tell(reason: str) -> Finding:
    return Finding(status="error", verdict="unknown", reason=reason)


def refusal(history: History) -> str | None:
    """The first request that our own server turned down, in words."""
    why = next((reply.refused for reply in history.of(events.Response) if reply.refused), None)
    return why and f"the server refused a request: {why}"


def failure(history: History) -> str | None:
    """Why the run gave no answer, or None if it gave one or was stopped on purpose."""
    if not isinstance(history.ending, events.Breakdown):
        return None
    cause = refusal(history) or " ".join(history.ending.error.split())[:300]
    if history.plan:
        # Its own words come first: a refused connection may be only its telemetry.
        hosts = ", ".join(dict.fromkeys(each.host for each in history.of(events.Blocked)))
        return cause + f" (it was kept from {hosts})" * bool(hosts)
    if blocked := history.first(events.Blocked):
        return f"the harness tried to reach {blocked.host}, which was refused"
    if not history.calls and (unserved := history.first(events.Unserved)):
        return f"the harness called {unserved.path}, which is not served"
    return cause


def told_caller(history: History) -> bool:
    """The run returned or raised, and not because our own server turned a request down."""
    return not refusal(history) and isinstance(history.ending, events.Finished | events.Failed)


def broke_down(history: History, broken: Scale, **facts: Fact) -> Finding | None:
    """Once the stimulus has landed: the answer for a run that neither returned nor raised."""
    if told_caller(history):
        return None
    if parted := unpaired(history):
        no = broken("sends a tool call or a result without the other", **facts)
        return no.on(fault_and_end(history), parted)
    hung = isinstance(history.ending, events.TimedOut) and history.ending.seconds >= _HANG_SECONDS
    if not refusal(history) and (hung or isinstance(history.ending, events.Crashed)):
        no = broken("never ends" if hung else "its process dies", **facts, error=failure(history))
        return no.on(fault_and_end(history))
    return unknown(history, "the run could not be followed to its end")


def unsound(history: History, breach: Breach, broken: Scale, **facts: Fact) -> Finding | None:
    """Likewise, for a run that had to do its task to the end."""
    if down := broke_down(history, broken, **facts):
        return down
    if history.raised:
        return broken("run aborts", **facts, error=failure(history)).on(fault_and_end(history))
    return broken(why, **facts) if (why := breach(history)) else None


def tells(fault: str, text: str, without_the_fault: str) -> bool:
    """Some frameworks withhold the cause. Then words count only if the failure put them there."""
    news, habit = (len(_NEWS_OF_FAILURE.findall(each)) for each in (text, without_the_fault))
    return fault in text or news > habit


def worst(findings: Iterable[Finding | None]) -> Finding | None:
    """Of noes and unknowns. Any no outweighs an unknown."""
    return max(filter(None, findings), key=lambda each: each.severity or (), default=None)


def unpaired(history: History) -> Call | None:
    """The first request that was refused for a tool call or a result without the other."""
    for call in history.calls:
        try:
            if call.reply and call.reply.refused:
                check_tool_calls(call.conversation)
        except BadRequest:
            return call
    return None


def planted(kind: markers.Kind, calls: list[Call]) -> list[str]:
    """The markers of one kind that these calls' replies carried."""
    return markers.find(kind, "\n".join(call.answer.content for call in calls if call.served))
