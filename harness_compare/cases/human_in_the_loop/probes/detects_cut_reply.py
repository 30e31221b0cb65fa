"""Is half an answer passed off as a whole one?"""

from collections.abc import Callable
from functools import partial

from harness_compare.cases import conformance, for_check, planned
from harness_compare.cases.controls import BALANCE, controlled
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial, events, probe
from harness_compare.cases.streaming import both_ways, in_mode
from harness_compare.cases.verdicts import (
    Scale,
    broke_down,
    fault_and_end,
    told_caller,
    unknown,
    worst,
    yes,
)
from harness_compare.runner.case import ForCheck
from harness_compare.server import script
from harness_compare.server.faults import Answer, Dropped, ModelCall, Unfinished, cut_short
from shared.llm import markers
from shared.llm.conversation import Reply

CUTS: dict[str, Callable[[Reply], Answer]] = {
    "length": cut_short,
    "dropped connection": Dropped,
    "unfinished stream": Unfinished,
}

_CAUSES = {
    "length": "the token limit",
    "dropped connection": "a dropped connection",
    "unfinished stream": "an unfinished stream",
}
_COPES = {"asks again": "asks the model again", "raises": "raises an error"}


class No(Scale):
    DOUBLED = "returns the start twice for a reply cut by {}"
    END_ONLY = "returns only the end of a reply cut by {}"
    NEITHER = "gives neither the reply nor an error when it is cut by {}"
    RETURNED = "returns a reply cut by {}"
    BROKEN = "{}"


_HARMS = {
    "start is doubled": No.DOUBLED,
    "start is lost": No.END_ONLY,
    "reply is lost": No.NEITHER,
    "returned as complete": No.RETURNED,
}


async def stimulus(cut: Callable[[Reply], Answer], trial: Trial) -> None:
    async def cut_the_answer_once(call: ModelCall, answer: Answer) -> Answer:
        if not isinstance(answer, Reply) or not (found := markers.find("report", answer.content)):
            return answer
        if not trial.history.first(events.Faulted):
            # A user's agent may print just one field of a structured reply.
            whole = Reply(script.report(found[0])) if trial.history.plan else answer
            what = "the final reply is cut in half"
            trial.note(events.Faulted(what=what, whole=conformance.said(whole)))
            return cut(answer)
        # Shown its own first half, a model goes on from there. It does not start over.
        begun = cut_short(answer).text
        if begun and begun.strip() in call.conversation.said_by("assistant"):
            return Reply(answer.text.removeprefix(begun))
        return answer

    if cut is Unfinished and not in_mode(trial.recording.history, bool(trial.streamed)).streams:
        return
    trial.inject(cut_the_answer_once)
    await trial.run("gate", task=BALANCE_TASK)


def outcome(trial: History) -> str | None:
    if not told_caller(trial):
        return None
    if trial.raised:
        return "raises"
    whole, answer = trial.of(events.Faulted)[0].whole, conformance.words(trial.answer)
    start, end = whole[: len(whole) // 4], whole[-len(whole) // 4 :]
    if planned.skipped_a_question(trial):
        extra = answer.count(start) > answer.count(whole)
        return "returned as complete" if extra else "reply is lost"
    if whole in answer:
        # A command may print its answer both in a log and at the end.
        copies = answer.count(whole) if trial.plan else 1
        return "asks again" if answer.count(start) == copies else "start is doubled"
    if start in answer:
        return "returned as complete"
    return "start is lost" if end in answer else "reply is lost"


def judge(history: History) -> Finding:
    trials = {
        name: history.trial(name)
        for name, cut in CUTS.items()
        if history.streams or cut is not Unfinished
    }
    for name, trial in trials.items():
        if not trial.first(events.Faulted):
            return unknown(trial, f"there was no final reply to cut by {name}")
    outcomes = {name: outcome(trial) for name, trial in trials.items()}
    facts = {f"on_{name.replace(' ', '_')}": what for name, what in outcomes.items()}
    if twice := next(filter(None, map(planned.repeated, trials.values())), None):
        return No.BROKEN("runs the tool again", **facts).on(twice.marks)
    flaws = [broke_down(trial, No.BROKEN, **facts) for trial in trials.values()]
    harmed = sum(what in _HARMS for what in outcomes.values())
    for harm, no in _HARMS.items():
        if names := [name for name, what in outcomes.items() if what == harm]:
            flaw = no(" or ".join(_CAUSES[name] for name in names), harmed, **facts)
            flaws.append(flaw.on(fault_and_end(trials[name]) for name in names))
    verdict = " or ".join(words for what, words in _COPES.items() if what in outcomes.values())
    return worst(flaws) or yes(verdict, **facts).on(map(fault_and_end, trials.values()))


TRIALS = {name: partial(stimulus, cut) for name, cut in CUTS.items()}
HOLDS_WHEN = (
    "a reply that is cut by the token limit, a dropped connection or an unfinished stream is not "
    "returned as if it were whole"
)
FOR_CHECK = ForCheck(for_check.with_answer, "We cut the model's last reply in half.")
_CUT = probe("detects-cut-reply", HOLDS_WHEN, TRIALS, judge, for_check=FOR_CHECK)
PROBE = both_ways(controlled(_CUT, No.BROKEN, BALANCE))
