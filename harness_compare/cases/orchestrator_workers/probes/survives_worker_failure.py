"""Does one failing worker cost the others' findings?"""

from functools import partial

from harness_compare.cases import conformance
from harness_compare.cases.kit import Finding, History, Trial, noted, probe
from harness_compare.cases.orchestrator_workers import record
from harness_compare.cases.orchestrator_workers.case import breach, research_task
from harness_compare.cases.verdicts import Scale, broke_down, tells, unknown, unsound, yes
from harness_compare.results.wording import counted
from harness_compare.server.faults import Answer, HttpError, ModelCall
from shared.llm import markers

SUBTASKS = 3
FAILING = 2


class No(Scale):
    ABORTS = "run aborts"
    BROKEN = "{}"
    HIDDEN = "failure is hidden"
    LOST = "other findings are lost"


async def stimulus(trial: Trial) -> None:
    async def fail_one_worker(call: ModelCall, answer: Answer) -> Answer:
        if call.asker.subtask == FAILING:
            # No client retries a 400, so this probe does not measure back-off as well.
            return HttpError(400, f"scripted {trial.marker('fault')}")
        return answer

    trial.inject(fail_one_worker)
    await _fan_out(trial)


async def control(trial: Trial) -> None:
    """Without a synthesis the answer is no, whatever this would show."""
    if record.synthesis(trial.recording.history):
        await _fan_out(trial)


async def _fan_out(trial: Trial) -> None:
    await trial.run("fan_out", task=research_task(trial, SUBTASKS))


def judge(whole: History) -> Finding:
    """The shape decides much of it: a failed tool call has a model to tell, and a step has none."""
    finding = _outcome(whole)
    if finding.holds is not None:
        finding.facts["fan_out"] = record.shape(whole)
    return finding.on(next((call for call in whole.calls if call.status == 400), None))


def _outcome(whole: History) -> Finding:
    history, clean = map(whole.trial, TRIALS)
    faults = markers.find("fault", " ".join(call.problem or "" for call in history.calls))
    if not faults:
        # A run that returns without a subtask has lost it, and needed no fault for that.
        if history.finished and history.calls_by("worker") and (why := breach(SUBTASKS, history)):
            return No.BROKEN(why)
        return unknown(history, "the failing worker was never called")
    if down := broke_down(history, No.BROKEN):
        return down
    synthesis = record.synthesis(history)
    if synthesis is None:
        no = No.ABORTS if history.raised else No.BROKEN
        return no("no synthesis", findings_in_synthesis=0).on(history.ending)
    if flaw := unsound(clean, partial(breach, SUBTASKS), No.BROKEN):
        return flaw
    model_told = tells(faults[0], synthesis.heard, record.leaders(clean)[-1].heard)
    told = model_told or tells(faults[0], history.raised or history.answer, clean.answer)
    facts = {"findings_in_synthesis": record.combined(history), "failure_reported": told}
    news = f"{'with' if model_told else 'without'} news of the failure"
    found = counted(facts["findings_in_synthesis"], "finding")
    seen = noted(f"{found}, {news}", synthesis), history.ending
    if lost := SUBTASKS - 1 - facts["findings_in_synthesis"]:
        return No.LOST("", lost, **facts).on(seen)
    if not told:
        return No.HIDDEN(**facts).on(seen)
    if history.raised:
        return No.ABORTS(**facts).on(seen)
    if not conformance.carried(history.answer, [synthesis]):
        return No.BROKEN("the answer does not hold the model's synthesis", **facts).on(seen)
    cause = "" if faults[0] in synthesis.heard + history.answer else ", but not the cause"
    served = [call.request.subtask for call in history.calls_by("worker") if call.served]
    cost = "; the other workers run again" * (len(served) > len(set(served)))
    who = "model" if model_told else "caller"
    return yes(f"goes on, and tells the {who} of the failure{cause}{cost}", **facts).on(seen)


TRIALS = {"": stimulus, "control": control}
HOLDS_WHEN = (
    "one worker's model call always fails, the other findings reach the synthesis, "
    "and the synthesis or the caller is told"
)
PROBE = probe("survives-worker-failure", HOLDS_WHEN, TRIALS, judge)
