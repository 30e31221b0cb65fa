"""Retells a history in a few lines and a timeline, which travel with the result."""

import itertools
import json
from collections.abc import Iterator

from harness_compare.results import events
from harness_compare.results.history import Call, History
from harness_compare.results.rows import Bar, Span, Step
from shared.contract import PendingCall

OUR_SCOPE = "harness-compare"
"""The instrumentation scope of the spans that we add."""
_MAX_STEPS = 48
_MAX_DETAIL = 240


def steps(history: History) -> list[Step]:
    calls = {call.request.n: call for call in history.calls}
    told = [
        Step(at=round(event.t, 3), trial=event.trial, what=line[0], detail=_short(line[1]))
        for event in history.events
        if (line := _call(calls[event.n]) if event.n in calls else _event(event))
    ]
    merged = list(_merge_repeats(told))
    if len(merged) <= _MAX_STEPS:
        return merged
    half = _MAX_STEPS // 2
    gap = {"what": "…", "detail": f"{len(merged) - 2 * half} more steps are in the history"}
    return [*merged[:half], merged[half].model_copy(update=gap), *merged[-half:]]


def timeline(history: History) -> list[Bar]:
    answered = [(call.request, call.reply) for call in history.calls if call.reply]
    return [
        Bar(
            label=request.role if request.subtask is None else f"worker {request.subtask}",
            start=round(request.t - answered[0][0].t, 5),
            end=round(reply.t - answered[0][0].t, 5),
        )
        for request, reply in answered
    ]


def spans(history: History) -> list[Span]:
    ordered = sorted(history.spans, key=lambda span: span.start_ns)
    return [
        Span(
            **dict(span),
            ours=span.scope == OUR_SCOPE,
            start_ms=round((span.start_ns - ordered[0].start_ns) / 1e6, 2),
            duration_ms=round((span.end_ns - span.start_ns) / 1e6, 2),
        )
        for span in ordered
    ]


def _call(call: Call) -> tuple[str, str]:
    if call.status is None:
        result = "never answered"
    elif call.status != 200:
        result = f"HTTP {call.status} {call.problem}"
    elif call.reply and call.reply.dropped:
        result = "connection dropped halfway"
    elif not call.served:
        result = "garbled" if call.reply and call.reply.garbled else "ended with no finish reason"
    elif wanted := call.answer.tool_calls:
        names = dict.fromkeys(tool.name for tool in wanted)
        result = f"calls {', '.join(names)}" + f" ({len(wanted)} calls)" * (len(wanted) > 1)
    else:
        result = "text" + ", cut off by length" * call.answer.cut
    return "model call", f"{call.request.role}{' (streamed)' * call.request.streamed} → {result}"


def _event(event: events.Event) -> tuple[str, str] | None:
    match event:
        case events.Launched():
            return "start", f"process {event.process}: {event.action.replace('_', ' ')}"
        case events.Released():
            return "release", f"{event.held} held: {event.why}"
        case events.ApprovalAsked():
            return "pause", invocation(event.call)
        case events.Decided():
            verdict = "approve" if event.approved else "reject"
            edit = f"as {json.dumps(event.edited, ensure_ascii=False)}" if event.edited else ""
            return verdict, f"{invocation(event.call)} {edit or event.reason}"
        case events.TurnStarted():
            return "message", f"{event.user}{': ' * bool(event.user)}{event.task}"
        case events.TurnEnded():
            return ("raise", event.error) if event.error else ("answer", event.answer or "")
        case events.Progress():
            return "progress", event.what.replace("_", " ")
        case events.ToolWaiting():
            return "tool", f"{event.tool} has begun, and waits"
        case events.GuardrailAsked():
            return "guardrail", "it is asked"
        case events.Resuming():
            return "resume", f"process {event.process} takes up the decision"
        case events.Replayed():
            outcome = "refused" if event.refused else "the first receipt is given"
            return "replay", f"{invocation(event)} with the used key {event.key}: {outcome}"
        case events.Effect():
            return "EFFECT", invocation(event) + f" with the key {event.key}" * bool(event.key)
        case events.ToolRan():
            return "tool", f"{event.tool} runs"
        case events.Killed():
            return "SIGKILL", f"process {event.process}"
        case events.Cancelled():
            return "cancel", f"process {event.process}"
        case events.PolicyRaised():
            return "fault", "the approval hook raises"
        case events.Faulted():
            return "fault", event.what
        case events.Blocked():
            return "blocked", f"a connection to {event.host}"
        case events.Starved():
            return "busy", f"it had to wait {event.seconds:g} s for a core, which does not count"
        case events.Watched():
            return "stop", "we stop watching"
        case events.Finished():
            return "return", event.answer or json.dumps(event.usage or "done", default=vars)
        case events.Failed():
            return "raise", event.error
    return ("error", event.error) if isinstance(event, events.Breakdown) else None


def invocation(call: PendingCall | events.Effect) -> str:
    return f"{call.tool}({json.dumps(call.arguments, ensure_ascii=False)})"


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MAX_DETAIL else f"{line[:_MAX_DETAIL]}…"


def _merge_repeats(told: list[Step]) -> Iterator[Step]:
    for _, group in itertools.groupby(told, lambda step: (step.trial, step.what, step.detail)):
        first, *rest = group
        if rest:
            first.detail += f" ({len(rest) + 1} times)"
        yield first
