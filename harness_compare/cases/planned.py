"""What judges check of a user's own agent, whose calls are those of a plan."""

from collections import Counter, defaultdict

from harness_compare.cases.verdicts import Why
from harness_compare.results import events
from harness_compare.results.history import Call, History
from harness_compare.results.plan import Plan
from harness_compare.results.wording import times
from harness_compare.server.faults import Answer, ModelCall
from harness_compare.server.script import is_answer
from shared.llm import markers
from shared.llm.conversation import Reply


def last_replies(history: History) -> list[Call]:
    """The answers that the model gave once it had no call left to make."""
    if any(not call.served for call in history.calls_by("clerk")[-1:]):
        return []
    replies = []
    for call in reversed(history.calls):
        if call.served and (markers.find("report", call.answer.content) or _is_wordless(call)):
            replies.append(call)
        elif call.answer.tool_calls and not markers.PATTERN.search(call.answer.content):
            break
    return replies


def _is_wordless(call: Call) -> bool:
    """An answer under a schema that has no room for a token, such as a flag or a label."""
    answer = call.answer
    if answer.tool_calls or answer.cut or markers.PATTERN.search(answer.text):
        return False
    return call.request.role == "clerk" and bool(call.conversation.response_schema)


def reports(history: History) -> list[Call]:
    whole = (call for call in history.calls if call.served and not call.answer.cut)
    return [
        call for call in whole if markers.find("report", call.answer.content) or _is_wordless(call)
    ]


def skipped_a_question(history: History) -> bool:
    """Of a command that asks several: the answer to the next must not pass for a second try."""
    usual = history.plan.answers if history.plan else 0
    return usual > 1 and len(reports(history)) < usual


def is_last_answer(history: History, call: ModelCall, answer: Answer, of: int) -> bool:
    """Whether a command that gets so many answers is about to get its last."""
    leads = call.asker.role == "clerk" and isinstance(answer, Reply) and is_answer(answer)
    return leads and len(reports(history)) >= of - 1


def _ended_at_its_tool(history: History, plan: Plan) -> bool:
    last = next(iter(history.calls_by("clerk")[-1:]), None)
    if plan.ends_at is None or not (last and last.served and last.answer.tool_calls):
        return False
    if plan.place_of(next(history.latest_asks())) != plan.ends_at:
        return False
    ran = any(run.call == plan.ends_at for run in history.after(last.request).tool_runs)
    return ran or not plan.calls[plan.ends_at].watched


def answer_breach(history: History, plan: Plan) -> Why | None:
    if _ended_at_its_tool(history, plan):
        return None
    if not (replies := last_replies(history)):
        return Why("it ended before the model's last reply", history.calls[-1:], history.ending)
    if plan.shows_answer and not any(call.is_shown_in(history.answer) for call in replies):
        return Why("its output does not hold the model's last reply", replies[0], history.ending)
    return None


def repeated(history: History) -> Why | None:
    """The first effect that happened more than once, in words."""
    runs = defaultdict(list)
    for effect in history.effects():
        runs[effect.call, effect.tool].append(effect)
    twice = next((each for each in runs.values() if each[1:]), None)
    return Why(f"{twice[0].tool} ran {times(len(twice))}", twice[:2]) if twice else None


def lost(history: History, plan: Plan) -> Why | None:
    """The first call that was neither carried out nor rejected, in words."""
    done = {effect.call for effect in history.effects()}
    asked = set(map(plan.place_of, history.latest_asks()))
    rejected = {
        plan.place_of(each.call) for each in history.of(events.Decided) if not each.approved
    }
    for place, wanted in enumerate(plan.calls):
        if place not in rejected and place not in (done if wanted.effect else asked):
            return Why(f"{wanted.tool} never ran", history.ending)
    return None


def breach(history: History, plan: Plan) -> Why | None:
    """How a run that returned did not make each call once and give the answer."""
    asks = Counter(map(plan.place_of, history.latest_asks()))
    again = [place for place, count in asks.items() if place is not None and count > 1]
    # After a kill it may have to ask again, and then only the effects count.
    if again and not history.first(events.Killed) and not repeated(history):
        wanted = plan.calls[again[0]]
        asking = [
            call
            for call in history.calls
            if any(wanted.is_called_by(made.name) for made in call.answer.tool_calls)
        ]
        return Why(f"it lost the result of {wanted.tool}, and had it called again", asking[:2])
    for effect in history.effects():
        if plan.calls[effect.call or 0].arguments not in (None, effect.arguments):
            return Why(f"{effect.tool} ran with other arguments than the model gave", effect)
    return repeated(history) or lost(history, plan) or answer_breach(history, plan)
