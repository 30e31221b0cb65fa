"""What the clean run shows: faults of the file that only a run can, and how the agent behaves."""

import re
from collections.abc import Iterable
from itertools import pairwise

from harness_compare.agents.own.profile import Profile
from harness_compare.cases import planned
from harness_compare.cases.verdicts import failure
from harness_compare.check.subject import Subject
from harness_compare.errors import Unmeasurable, did_you_mean
from harness_compare.results import events
from harness_compare.results.history import Call, History
from harness_compare.results.plan import Plan
from harness_compare.server.script import is_answer, offered, report, takes_the_answer, voice_of
from harness_compare.server.wires import whole_object
from shared.contract import PendingCall
from shared.llm import markers
from shared.llm.conversation import Tool, ToolCall

_USUAL_WORDS = 500
# Strands names this tool after the user's type, and demands it only of a model that passes it by.
_FORM = re.compile(r"\bStructuredOutputTool\b")


def tools_of(history: History) -> list[Tool]:
    return [*{t.name: t for call in history.calls for t in call.conversation.tools}.values()]


def refuse_bad_input(subject: Subject, profile: Profile, history: History) -> None:
    if not history.calls:
        _refuse_silence(subject, history)
    plan, tools = profile.plan, tools_of(history)
    ended = bool(planned.last_replies(history))
    for place, wanted in enumerate(plan.calls):
        if ended and not offered(wanted, tools):
            names = [tool.name for tool in tools]
            subject.refuse(
                f"calls.{place}.tool",
                f"the agent never offered {wanted.tool!r}.{did_you_mean(wanted.tool, names)} "
                f"It offered: {', '.join(names) or 'no tool'}.",
            )
        if wanted.gated and place in profile.raised and _asks_inside(history, profile, place):
            subject.refuse(
                f"calls.{place}.effect",
                f"{subject.file.calls[place].effect} asks for approval itself, so it runs before "
                "any decision. Name the function that it calls once approved.",
            )
    if (again := _asked_anew(history, plan)) is not None:
        subject.refuse(
            "commands.start",
            "the command holds more than one conversation, and the model called "
            f"{plan.calls[again].tool} in each. That cannot be told from a repeat. Give a command "
            "that holds one, such as `python -c` with one of its functions.",
        )
    if (stopped := _stopped_at(history, plan)) is None:
        return
    tool = plan.calls[stopped].tool
    if _is_its_end(history, plan, stopped):
        if later := plan.calls[stopped + 1 :]:
            cause = f"the run ends with {tool}, so {later[0].tool} is never called."
            subject.refuse(f"calls.{stopped + 1}", f"{cause} List it earlier, or check it apart.")
        return
    if not plan.calls[stopped].gated:
        cause = f"the agent stopped at {tool}. If it waits for approval there, add `gated = true`."
        subject.refuse(f"calls.{stopped}", cause)
    if not profile.commands.approve and not profile.asks:
        subject.refuse("commands.approve", f"it is missing, and the agent paused at {tool}.")


def _asked_anew(history: History, plan: Plan) -> int | None:
    """A call that was made again after an answer to it, or for another first question."""
    asked: set[int | None] = set()
    settled: set[int | None] = set()
    opening = None
    for call in (each for each in history.calls_by("clerk") if each.served):
        if not any(message.role == "assistant" for message in call.conversation.messages):
            previous, opening = opening, call.conversation.said_by("user")
            # One that only adds to the question may be retelling a result that was lost.
            if previous and previous not in opening:
                settled |= asked
        if is_answer(call.answer):
            settled |= asked & _places(plan, _earlier_calls(call))
        elif again := _places(plan, call.answer.tool_calls) & settled - {None}:
            return again.pop()
        asked |= _places(plan, call.answer.tool_calls)
    return None


def _earlier_calls(call: Call) -> list[ToolCall]:
    return [made for message in call.conversation.messages for made in message.tool_calls]


def _places(plan: Plan, made: Iterable[ToolCall]) -> set[int | None]:
    return {plan.place_of(PendingCall(c.id, c.name, whole_object(c.arguments) or {})) for c in made}


def _stopped_at(history: History, plan: Plan) -> int | None:
    """The call that the model last asked for, if the agent then ended with no error."""
    if not history.finished or not history.calls or not history.calls[-1].answer.tool_calls:
        return None
    last = next(history.latest_asks(), None)
    return plan.place_of(last) if last else None


def _is_its_end(history: History, plan: Plan, place: int) -> bool:
    """The tool ran, or it is only the form in which the request wanted its answer."""
    wanted, request = plan.calls[place], history.calls[-1].conversation
    demanded = request.must_call and not any(map(takes_the_answer, request.tools))
    described = (tool := offered(wanted, request.tools)) and _FORM.search(tool.description)
    is_form = bool(demanded or described) and not (wanted.effect or wanted.gated)
    return is_form or any(run.call == place for run in history.tool_runs[-1:])


def _is_offered_again(history: History, plan: Plan, place: int) -> bool:
    return any(
        place in _places(plan, call.answer.tool_calls)
        and offered(plan.calls[place], following.conversation.callable_tools)
        for call, following in pairwise(history.calls_by("clerk"))
    )


def ending(profile: Profile, history: History) -> int | None:
    """The call with which the agent returns, with no further word to the model."""
    plan = profile.plan
    # After a kill, only the model's answer tells a command that has finished from one that pauses.
    if profile.pause_statuses or (place := _stopped_at(history, plan)) is None:
        return None
    return place if _is_its_end(history, plan, place) else None


def hint(history: History) -> str:
    """What the file may lack, for a clean run that failed."""
    if not history.calls or history.calls[-1].answer.tool_calls:
        return ""
    if isinstance(history.ending, events.TimedOut):
        return ". The model had answered, but the command or a process that it left did not rest"
    last = history.calls[-1].conversation
    if last.must_call and (names := [tool.name for tool in last.callable_tools]):
        return (
            f". Its request demanded a call of {' or '.join(names[:5])}, and the model calls only "
            "what is listed: add a [[calls]] table, or `--call TOOL`"
        )
    if last.tools and not any(history.latest_asks()):
        return ". The model called no tool. If the command expects one, list it under [[calls]]"
    return ""


def _asks_inside(history: History, profile: Profile, place: int) -> bool:
    """Its function was open at the pause, or left it by an exception, as `interrupt()` does."""
    pauses = (a for a in history.of(events.ApprovalAsked) if profile.plan.place_of(a.call) == place)
    pause = next(pauses, None)
    began = history.before(pause).effects()
    return bool(pause or history.first(events.Aborted)) and any(e.call == place for e in began)


def _refuse_silence(subject: Subject, history: History) -> None:
    cause = failure(history) or "it ended with exit status 0"
    if cause.startswith("the sandbox failed"):
        raise Unmeasurable(f"{cause[0].upper()}{cause[1:]}.")
    if isinstance(history.ending, events.Aborted):
        key = "commands.setup" if cause.startswith("commands.setup") else "service"
        subject.refuse(key, f"{cause.removeprefix('commands.setup ')}")
    hint = ""
    if hosts := [each.host for each in history.of(events.Blocked)]:
        cause += f" (it was kept from {', '.join(hosts)})" * (hosts[0] not in cause)
        hint = (
            " If that is its model, have its client read the usual variable, such as "
            'OPENAI_BASE_URL, or give it "{model}" under [env]. If it is something else that it '
            f'needs, add `allow = ["{hosts[0]}"]`, or --allow.'
        )
    elif unserved := history.first(events.Unserved):
        hint = f" It asked for {unserved.path}, which the fake does not serve."
    elif isinstance(history.ending, events.TimedOut) and not subject.file.service:
        hint = (
            " If it is a server, give it as `command` under [service] in an agent.toml, and a "
            "request to it, such as `curl`, as `start`."
        )
    subject.refuse(
        "commands.start", f"the command never called the model: {cause.rstrip('.')}.{hint}"
    )


def learn(profile: Profile, history: History) -> None:
    plan, replies = profile.plan, planned.last_replies(history)
    shown = [call for call in replies if call.is_shown_in(history.answer)]
    leading = [call for call in replies if call.request.role == "clerk"]
    voices = {
        voice_of(c.conversation) for c in history.calls if markers.PATTERN.search(c.answer.content)
    }
    # A title may be printed too, and is asked for last.
    answering = min(
        shown or leading or replies,
        key=lambda call: (call.request.role != "clerk", not call.conversation.tools),
        default=None,
    )
    ambiguous = answering and (len(voices) > 1 or answering.request.role != "clerk")
    voice = voice_of(answering.conversation) if answering and ambiguous else None
    reports = [c for c in planned.reports(history) if voice in (None, voice_of(c.conversation))]
    asked = {plan.place_of(call): call.arguments for call in history.latest_asks()}
    seen = {run.call for run in history.tool_runs}
    calls = [
        wanted.model_copy(
            update={
                "arguments": asked.get(n, wanted.arguments),
                "watched": n in seen,
                "repeatable": _is_offered_again(history, plan, n),
            }
        )
        for n, wanted in enumerate(plan.calls)
    ]
    # A namesake that did not run is some other function.
    profile.targets = [
        each * call.watched for each, call in zip(profile.targets, calls, strict=True)
    ]
    profile.plan = plan.model_copy(
        update={
            "calls": tuple(calls),
            "shows_answer": bool(shown),
            "voice": voice,
            "model": answering and answering.request.model,
            "answers": len(reports),
            "ends_at": ending(profile, history),
            "usual_words": tuple(sorted(set(re.findall(r"[^\W\d]+", history.answer))))[
                :_USUAL_WORDS
            ],
        }
    )
    _learn_forms(profile, history, answering)
    profile.learning = False


def _learn_forms(profile: Profile, history: History, answering: Call | None) -> None:
    plan, tools = profile.plan, tools_of(history)
    for place, wanted in enumerate(plan.calls):
        if tool := offered(wanted, tools):
            profile.schemas[place] = tool.parameters
    for call in (each for each in history.calls if each.request.streamed):
        profile.streamed_calls |= _places(plan, call.answer.tool_calls)
    if answering:
        reply, profile.streams_answer = answering.answer, answering.request.streamed
        plain = map(report, markers.find("report", reply.text))
        profile.plain_answer = reply.text in plain and not reply.tool_calls
