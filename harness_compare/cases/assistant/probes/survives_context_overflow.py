"""What happens when the provider says that the conversation has grown too long?"""

import re
from itertools import pairwise

from harness_compare.cases import conformance, for_check, planned, turns
from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.verdicts import Scale, broke_down, failure, unknown, yes
from harness_compare.results.history import Call
from harness_compare.results.plan import Wanted
from harness_compare.results.wording import counted
from harness_compare.runner.case import ForCheck
from harness_compare.server.faults import Answer, HttpError, ModelCall
from harness_compare.server.wires import WIRES
from shared.llm.conversation import Conversation, Reply, input_tokens

TURNS = 4
FEW_CALLS = 5
MAX_CALLS = 40
_CODE = "context_length_exceeded"
# As in a real window, the turns must dwarf a framework's own prompt for a summary.
_BULK = " Here is all that I know of it: the box was damp, and the label was torn." * 200
# Of what the conversation has grown by, this much must go.
_TO_SHED = 0.3
_EXCERPT = 24
_CAUSE = re.compile(r"context.?(length|window|overflow)|too long|token count", re.IGNORECASE)


class No(Scale):
    VAGUE = "stops, and does not name the cause"
    INSISTS = "keeps sending requests that are too long"
    DEAF = "drops the message that it is answering"
    BROKEN = "{}"
    HIDDEN = "returns as if it had worked"


def _size(conversation: Conversation) -> int:
    return input_tokens(conversation)


async def stimulus(trial: Trial) -> None:
    """The limit is reached in the last turn, between a tool's result and the answer."""
    history, limit = trial.history, 0
    plan = history.plan
    count = 1 if plan and not plan.goes_on else TURNS

    def is_due(call: ModelCall, answer: Answer) -> bool:
        if not plan:
            return isinstance(answer, Reply) and len(history.tool_runs) == TURNS
        # How many answers `message` gets is not known.
        answers = 1 if plan.goes_on else plan.answers
        last_turn = len(history.of(events.Launched)) == count
        return last_turn and planned.is_last_answer(history, call, answer, answers)

    async def refuse(call: ModelCall, answer: Answer) -> Answer:
        nonlocal limit
        sent = _size(call.conversation)
        if not limit and is_due(call, answer):
            first = (history.leading_calls if plan else history.calls)[0]
            limit = sent - max(1, int(_TO_SHED * (sent - _size(first.conversation))))
            trial.note(events.Faulted(what=f"the model takes only {limit} tokens from here on"))
            # A summary may take the place of the call, which the model must not then make again.
            trial.script.calls = ()
        if not limit or sent <= limit:
            return answer
        return HttpError(400, WIRES[call.wire].too_long.format(sent=sent, limit=limit), code=_CODE)

    trial.inject(refuse)
    for number in range(1, count + 1):
        calls = [Wanted(tool="look_up_order", arguments={"order": f"A-100{number}"})]
        if plan:
            # Its messages are its own, so the replies bring the bulk. Only the last turn acts.
            trial.script.later_calls, trial.script.padding = plan.calls, _BULK * (number < count)
            calls = [*plan.calls] * (number == count)
        process = await turns.begin(trial, number, f"Where is my order?{_BULK}", calls)
        await trial.until(lambda: len(_too_long(history)) > MAX_CALLS, process)
        if limit or not turns.of_processes(history)[-1].finished:
            return


def _too_long(history: History) -> list[Call]:
    return [c for c in history.calls if c.reply and c.status == 400 and not c.reply.refused]


def _is_the_agents(answering: Call, refused: Call, turn: History) -> bool:
    """In a user's agent, a request for a summary has other tools and another prompt."""
    if not turn.plan:
        return answering in turn.leading_calls
    pair = (answering.conversation, refused.conversation)
    now, before = ({tool.name for tool in each.tools} for each in pair)
    prompt, usual = (conformance.words(each.said_by("system"))[:_EXCERPT] for each in pair)
    return bool(now & before) or (prompt.startswith(usual) if usual else not (prompt or before))


def _hears(call: Call, refused: Call, turn: History) -> bool:
    if not turn.plan or (turn.plan.goes_on and "message" in turn.plan.phrases):
        return turns.hears(call, turn)
    # Of a message that we do not know, either end will do: it may have been cut to fit.
    said = [each.text for each in refused.conversation.messages if each.role == "user"]
    asked, heard = conformance.words("".join(said[-1:])), conformance.words(call.heard)
    return asked[:_EXCERPT] in heard or asked[-_EXCERPT:] in heard


def _names_the_cause(turn: History, earlier: list[History]) -> bool:
    if any(_CAUSE.search(each.answer) for each in earlier):
        return False
    usual = " ".join(turn.plan.usual_words).lower() if turn.plan else ""
    said = (found[0].lower() for found in _CAUSE.finditer(turn.raised or turn.answer))
    return any(word not in usual for each in said for word in re.findall("[a-z]+", each))


def judge(history: History) -> Finding:
    if not (refused := _too_long(history)):
        return unknown(history, "the conversation never reached the limit")
    *earlier, turn = turns.of_processes(history)
    last = history.calls[-1]
    size = f"about {_size(last.conversation)} tokens" * last.served
    return _outcome(refused, turn, earlier).on(refused[0], noted(size, last), turn.ending)


def _outcome(refused: list[Call], turn: History, earlier: list[History]) -> Finding:
    sizes = [_size(call.conversation) for call in refused]
    facts = {"refused_calls": len(refused)}
    again = 1 + sum(later >= size for size, later in pairwise(sizes))
    if again > FEW_CALLS or len(refused) > MAX_CALLS:
        return No.INSISTS()
    if down := broke_down(turn, No.BROKEN, **facts):
        return down
    if planned.repeated(turn) if turn.plan else len(turn.tool_runs) > 1:
        return No.BROKEN("runs the tool again", **facts).on(turn.tool_runs[-2:])
    behind = turns.behind_the_answer(turn)
    if turn.plan:
        # An answer to an earlier question, or a request that was refused, is none to this one.
        behind = [c for c in behind if c.served and c.request.n > refused[0].request.n]
    if behind:
        # A summary is a reply too, and is no answer.
        early = behind[-1].request.n < refused[0].request.n
        if early or not _is_the_agents(behind[-1], refused[0], turn):
            return No.HIDDEN(**facts)
        if not any(_hears(call, refused[0], turn) for call in behind):
            return No.DEAF(**facts)
        how = "summarises the conversation" if behind[1:] else "shortens the request"
        return yes(f"{how}, and answers", **facts)
    if _names_the_cause(turn, earlier):
        return yes(f"stops after {counted(len(refused), 'call')}, and names the cause", **facts)
    return No.VAGUE(**facts, error=failure(turn)) if turn.raised else No.HIDDEN(**facts)


HOLDS_WHEN = (
    "the model refuses a request as too long, and it sends a shorter one or stops and names the "
    f"cause, after at most {FEW_CALLS} tries that are no shorter"
)
FOR_CHECK = ForCheck(
    for_check.with_a_last_reply, "The model refused the last request as too long for its context."
)
PROBE = probe("survives-context-overflow", HOLDS_WHEN, stimulus, judge, for_check=FOR_CHECK)
