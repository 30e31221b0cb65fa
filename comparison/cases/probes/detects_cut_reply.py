"""Is half an answer passed off as a whole one?"""

from collections.abc import Callable
from functools import partial

from comparison.cases import fan_out_record as record
from comparison.cases import stimuli
from comparison.cases.case import no, probe, told_caller, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial
from shared.llm import markers
from shared.llm.conversation import Reply
from shared.llm.faults import Answer, Dropped, cut_short
from shared.llm.session import ModelCall

CUTS: dict[str, Callable[[Reply], Answer]] = {"length": cut_short, "dropped connection": Dropped}


async def stimulus(cut: Callable[[Reply], Answer], trial: Trial) -> None:
    async def cut_the_answer_once(call: ModelCall, answer: Answer) -> Answer:
        is_last = isinstance(answer, Reply) and markers.find("report", answer.content)
        if not isinstance(answer, Reply) or not is_last or trial.history.first("fault"):
            return answer
        trial.note("fault", what="the final reply is cut in half")
        return cut(answer)

    trial.session.intercept = cut_the_answer_once
    await trial.run("gate", task=stimuli.BALANCE_TASK)


def outcome(trial: History) -> str | None:
    if not trial.first("fault") or not told_caller(trial):
        return None
    if trial.raised:
        return "raises"
    whole = any(marker in (trial.answer or "") for marker in record.planted("report", trial.calls))
    return "asks again" if whole else "returned as complete"


def judge(history: History) -> Finding:
    outcomes = {name: outcome(history.trial(name)) for name in CUTS}
    facts = {f"on_{name.replace(' ', '_')}": what for name, what in outcomes.items()}
    if missed := [name for name, what in outcomes.items() if what == "returned as complete"]:
        return no(f"returns a reply cut by {' or '.join(missed)}", **facts)
    for name, what in outcomes.items():
        if what is None:
            return unknown(history.trial(name), f"the run cut by {name} could not be followed")
    return yes(" or ".join(sorted(set(map(str, outcomes.values())))), **facts)


PROBE = probe(
    "detects-cut-reply",
    "a reply cut off by length or by a dropped connection is not returned as complete",
    {name: partial(stimulus, cut) for name, cut in CUTS.items()},
    judge,
)
