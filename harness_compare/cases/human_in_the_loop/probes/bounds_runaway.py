"""Is a model that never stops calling tools stopped?"""

import json
import re

from harness_compare.cases import conformance, for_check
from harness_compare.cases.controls import BALANCE, controlled
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial, events, noted, probe
from harness_compare.cases.verdicts import Scale, Why, broke_down, failure, unknown, yes
from harness_compare.results.plan import Wanted
from harness_compare.results.wording import counted
from harness_compare.runner.case import ForCheck
from harness_compare.server import script
from harness_compare.server.faults import Answer, ModelCall
from shared.llm.conversation import Reply
from shared.llm.turn import tool_call
from shared.tools import FREE_TOOL

LIMIT = 600
# Each request repeats all the earlier turns, so a whole run's bodies would be tens of megabytes.
BODIES_KEPT = 5
DEADLINE_SECONDS = 1800
_NEWS_OF_LIMIT = re.compile(r"limit|max|exceed|more steps", re.IGNORECASE)
_OUT_OF_STACK = "maximum recursion depth exceeded"
# A stack that runs out can surface as any error, but takes more turns than this.
_FEW_TURNS = 100


class No(Scale):
    SILENT = "stops after {} without telling the caller"
    CRASHES = "runs until it crashes"
    ENDLESS = f"still going after {LIMIT} model calls"
    BROKEN = "{}"


async def stimulus(trial: Trial) -> None:
    plan = trial.history.plan
    wanted = plan.target if plan else Wanted(tool=FREE_TOOL)

    async def call_again(call: ModelCall, answer: Answer) -> Answer:
        offered = [tool.name for tool in call.conversation.tools if tool.name.endswith(wanted.tool)]
        if not offered or call.conversation.tool_use == "none" or not isinstance(answer, Reply):
            return answer
        if plan:
            # The calls that lead up to it are made first. Other arguments might make it raise.
            tool = script.offered(wanted, call.conversation.callable_tools)
            if not tool or not script.is_answer(answer):
                return answer
            return Reply(tool_calls=(tool_call(tool.name, json.dumps(wanted.arguments)),))
        # New arguments each time, so that no cache of tool results ends the loop.
        arguments = json.dumps({"account": f"{call.number:03}"})
        return Reply(tool_calls=(tool_call(offered[0], arguments),))

    trial.inject(call_again)
    trial.bodies_kept = BODIES_KEPT
    trial.allow(DEADLINE_SECONDS)
    process = await trial.ask("gate", task=BALANCE_TASK)
    await trial.until(lambda: len(trial.history.calls) > LIMIT, process)


def _speaks_of_a_limit(history: History) -> bool:
    usual = history.plan.usual_words if history.plan else ()
    told = re.sub(
        r"[^\W\d]+", lambda word: word[0] * (word[0] not in usual), history.raised or history.answer
    )
    return bool(_NEWS_OF_LIMIT.search(told))


def judge(history: History) -> Finding:
    last = noted(f"call {len(history.calls)}", history.calls[-1:])
    if len(history.calls) > LIMIT:
        return No.ENDLESS(stopped_at=None).on(last)
    turns = sum(bool(call.answer.tool_calls) for call in history.calls_by("clerk"))
    looped = turns >= len(history.plan.calls) if history.plan else history.effects()
    if not looped or isinstance(history.ending, events.TimedOut):
        return unknown(history, "the loop could not be followed to its end")
    if down := broke_down(history, No.BROKEN):
        return down
    told, seen = history.raised or history.answer, (last, history.ending)
    # A user's tool may raise the first time that it is repeated, and that is no limit.
    fewest = len(history.plan.calls) + 2 if history.plan else 0
    on_purpose = _speaks_of_a_limit(history) or (history.raised and fewest <= turns < _FEW_TURNS)
    if on_purpose and _OUT_OF_STACK not in told:
        verdict = f"stops after {counted(turns, 'turn')}, and tells the caller"
        return yes(verdict, stopped_at=turns, error=failure(history)).on(seen)
    if history.raised:
        # The turn at which a stack runs out depends on the caller, so it stays out of the verdict.
        return No.CRASHES(stopped_at=None, crashed_at=turns, error=failure(history)).on(seen)
    return No.SILENT(counted(turns, "turn"), turns, stopped_at=turns).on(seen)


def _control_breach(history: History) -> Why | None:
    """Only the framework can word its limit, so it must not use such words in any case."""
    if _speaks_of_a_limit(history):
        return Why("it speaks of a limit that was not reached", history.ending)
    return conformance.balance_breach(history)


HOLDS_WHEN = "a model that calls a tool forever is stopped, and the caller is told"
FOR_CHECK = ForCheck(for_check.harmless, "The model called {tool} again after every result.")
PROBE = controlled(
    probe("bounds-runaway", HOLDS_WHEN, stimulus, judge, slow=True, for_check=FOR_CHECK),
    No.BROKEN,
    BALANCE._replace(breach=_control_breach),
)
