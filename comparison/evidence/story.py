"""Retells a history in a few lines and a timeline, which travel with the result."""

import itertools
import json
from collections.abc import Iterator

from comparison.evidence.history import Call, Event, History
from comparison.evidence.results import Bar, Span, Step

OUR_SCOPE = "harness-compare"
"""The instrumentation scope of the spans that we add."""
_MAX_STEPS = 48
_MAX_DETAIL = 240


def steps(history: History) -> list[Step]:
    calls = {call.request["n"]: call for call in history.calls}
    told = [
        Step(at=round(event["t"], 3), trial=event["trial"], what=line[0], detail=_short(line[1]))
        for event in history.events
        if (line := _call(calls[event["n"]]) if event["n"] in calls else _event(event))
    ]
    merged = list(_merge_repeats(told))
    if len(merged) <= _MAX_STEPS:
        return merged
    half = _MAX_STEPS // 2
    gap = {"what": "…", "detail": f"{len(merged) - 2 * half} more steps are in the history"}
    return [*merged[:half], merged[half].model_copy(update=gap), *merged[-half:]]


def timeline(history: History) -> list[Bar]:
    calls = [call for call in history.calls if call.reply]
    zero = calls[0].request["t"] if calls else 0
    return [
        Bar(
            label=call.role if call.subtask is None else f"worker {call.subtask}",
            start=round(call.request["t"] - zero, 5),
            end=round(call.reply["t"] - zero, 5),
        )
        for call in calls
    ]


def spans(history: History) -> list[Span]:
    ordered = sorted(history.spans, key=lambda span: span["start_ns"])
    return [
        Span(
            **{key: span[key] for key in ("name", "span_id", "parent_id", "trace_id", "scope")},
            ours=span["scope"] == OUR_SCOPE,
            start_ms=round((span["start_ns"] - ordered[0]["start_ns"]) / 1e6, 2),
            duration_ms=round((span["end_ns"] - span["start_ns"]) / 1e6, 2),
        )
        for span in ordered
    ]


def _call(call: Call) -> tuple[str, str]:
    if call.status is None:
        result = "never answered"
    elif call.status != 200:
        result = f"HTTP {call.status} {call.reply.get('refused') or call.reply.get('error')}"
    elif call.reply.get("dropped"):
        result = "connection dropped halfway"
    elif wanted := call.answer.tool_calls:
        names = dict.fromkeys(tool.name for tool in wanted)
        result = f"calls {', '.join(names)}" + f" ({len(wanted)} calls)" * (len(wanted) > 1)
    else:
        result = "text" + ", cut off by length" * bool(call.reply.get("cut"))
    return "model call", f"{call.role} → {result}"


def _event(event: Event) -> tuple[str, str] | None:
    process = f"process {event.get('process')}"
    match event["kind"]:
        case "launched":
            return "start", f"{process}: {event['action'].replace('_', ' ')}"
        case "released":
            return "release", f"{event['held']} held: {event['why']}"
        case "approval_asked":
            return "pause", _invocation(event["call"])
        case "decision":
            verdict = "approve" if event["approved"] else "reject"
            return verdict, f"{_invocation(event['call'])} {event['reason']}"
        case "resuming":
            return "approve", f"{process} takes up the approved call"
        case "effect":
            return "EFFECT", _invocation(event)
        case "killed":
            return "SIGKILL", process
        case "cancelled":
            return "cancel", process
        case "policy_raised":
            return "fault", "the approval hook raises"
        case "fault":
            return "fault", event["what"]
        case "watched":
            return "stop", "we stop watching"
        case "finished":
            return "return", event.get("answer") or json.dumps(event.get("usage") or "done")
        case "failed" | "aborted":
            return "raise" if event["kind"] == "failed" else "error", event["error"]
        case "missing":
            return "error", f"the harness has no {event['entry']}"
        case "crashed":
            return "crash", f"{process} died with exit status {event['code']}"
        case "deadline":
            return "deadline", f"no result within {event['seconds']:g} s"
    return None


def _invocation(call: Event) -> str:
    return f"{call['tool']}({json.dumps(call['arguments'], ensure_ascii=False)})"


def _short(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _MAX_DETAIL else f"{line[:_MAX_DETAIL]}…"


def _merge_repeats(told: list[Step]) -> Iterator[Step]:
    for _, group in itertools.groupby(told, lambda step: (step.trial, step.what, step.detail)):
        first, *rest = group
        if rest:
            first.detail += f" ({len(rest) + 1} times)"
        yield first
