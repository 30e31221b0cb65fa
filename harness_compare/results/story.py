"""Retells a history in a few lines and a timeline, which travel with the result."""

import itertools
import json
from collections.abc import Iterable, Iterator

from harness_compare.results import events
from harness_compare.results.history import Call, History
from harness_compare.results.marks import Notes
from harness_compare.results.rows import Bar, Finding, Span, Step
from shared.contract import PendingCall

OUR_SCOPE = "harness-compare"
"""The instrumentation scope of the spans that we add."""
_MAX_STEPS = 32
_MAX_DETAIL = 240
_ACTIONS = {
    "gate": "run",
    "say": "one message",
    "talk": "a conversation",
    "with_policy": "run with an approval hook",
}


def steps(history: History, finding: Finding) -> list[Step]:
    """Trial by trial. A deciding step is never merged with another, nor left out."""
    trials = dict.fromkeys(event.trial for event in history.events)
    if finding.telling_trial is not None:
        deciding = (event.trial for event in history.events if event.n in finding.rests_on)
        trials = dict.fromkeys([finding.telling_trial, *deciding])
    told = (step for name in trials for step in _told(history.trial(name), finding.rests_on))
    return list(_shortened(list(_merge_repeats(told))))


def _told(trial: History, notes: Notes) -> Iterator[Step]:
    calls = {call.n: call for call in trial.calls}
    for event in trial.events:
        line = _call(calls[event.n]) if event.n in calls else _event(event)
        if isinstance(event, events.Spans) and event.n in notes:
            line = "spans", "its last export"
        if line:
            note = notes.get(event.n)
            yield Step(
                at=round(event.t - trial.events[0].t, 3),
                trial=event.trial,
                what=line[0],
                detail=f"{_short(line[1])} [{note}]".lstrip() if note else _short(line[1]),
                decides=note is not None,
            )


def _shortened(told: list[Step]) -> Iterator[Step]:
    """Keeps what is nearest to a deciding step of its trial, and then the start and the end."""
    deciding = [place for place, step in enumerate(told) if step.decides]

    def remoteness(place: int) -> tuple[int, int]:
        near = (abs(place - each) for each in deciding if told[each].trial == told[place].trial)
        return min(near, default=len(told)), min(place, len(told) - 1 - place)

    kept = {*deciding, *sorted(range(len(told)), key=remoteness)[:_MAX_STEPS]}
    runs = itertools.groupby(enumerate(told), lambda each: (each[0] in kept, each[1].trial))
    for (is_kept, _), group in runs:
        run = [step for _, step in group]
        gap = {"what": "…", "detail": f"{len(run)} more steps"}
        yield from run if is_kept or len(run) == 1 else [run[0].model_copy(update=gap)]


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
        result = "text" + ", cut off by the token limit" * call.answer.cut
    asker = "agent" if call.request.role == "clerk" else call.request.role
    return "model call", f"{asker}{' (streamed)' * call.request.streamed} → {result}"


def _event(event: events.Event) -> tuple[str, str] | None:
    match event:
        case events.Launched():
            action = _ACTIONS.get(event.action, event.action.replace("_", " "))
            return "start", f"process {event.process}: {action}"
        case events.Released():
            return "release", f"{event.held} held back ({event.why})"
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
            return "guardrail", "it begins its check"
        case events.Resuming():
            return "resume", f"process {event.process} takes up the run"
        case events.Replayed():
            outcome = "refused" if event.refused else "no second effect"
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
        case events.Finished(paused=True, answer=None | ""):
            return "return", "paused for approval"
        case events.Finished(answer=None | "", usage=None):
            return "return", "with no text"
        case events.Finished():
            return "return", event.answer or json.dumps(event.usage, default=vars)
        case events.Failed():
            return "raise", event.error
    return ("error", event.error) if isinstance(event, events.Breakdown) else None


def invocation(call: PendingCall | events.Effect) -> str:
    return f"{call.tool}({json.dumps(call.arguments, ensure_ascii=False)})"


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MAX_DETAIL else f"{line[:_MAX_DETAIL]}…"


def _merge_repeats(told: Iterable[Step]) -> Iterator[Step]:
    alike = itertools.groupby(told, lambda step: (step.trial, step.what, step.detail, step.decides))
    for _, group in alike:
        first, *rest = group
        if rest and not first.decides:
            first.detail += f" ({len(rest) + 1} times)"
        yield from [first, *rest] if first.decides else [first]
