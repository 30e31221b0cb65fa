"""Does a killed fan-out keep the work that was done?"""

from comparison.cases import fan_out_record as record
from comparison.cases import stimuli
from comparison.cases.case import failure, no, probe, told_caller, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.holds import Hold
from comparison.running.trial import Trial
from shared.llm import markers
from shared.llm.session import ModelCall

SUBTASKS = 3


async def stimulus(trial: Trial) -> None:
    def done() -> int:
        return len(record.findings(trial.history))

    in_turn = False

    def stays_unfinished(call: ModelCall) -> bool:
        # The first of the plan, so that no race picks it. Workers in turn leave only the last.
        return call.role == "worker" and (done() == SUBTASKS - 1 if in_turn else call.subtask == 1)

    def is_due() -> bool:
        return bool(hold.held) and done() == SUBTASKS - 1

    hold = Hold(trial, stays_unfinished)
    task = stimuli.research_task(trial, SUBTASKS)
    process = await trial.launch("start_fan_out", task=task)
    await trial.until(lambda: hold.held, process)
    if await trial.until(is_due, process, or_idle=True) == "idle":
        in_turn = True
        hold.release("idle", hold_next=True)
    if await trial.until(is_due, process) == "met":
        # Time to save what is done: the question is what survives, not how fast it is written.
        await trial.rest()
        await trial.kill(process)
        hold.release("process killed")
        await trial.run("resume_fan_out", task=task)


def judge(history: History) -> Finding:
    kill = history.first("killed")
    if not kill:
        return unknown(history, "the run never had two of three workers done")
    done = {call.subtask for call in history.before(kill).calls_by("worker") if call.served}
    resumed = history.after(kill)
    repeated = len(done & {call.subtask for call in resumed.calls_by("worker")})
    facts = {"workers_done_before_kill": len(done), "workers_repeated": repeated}
    if repeated:
        return no("repeats finished workers", **facts)
    if not told_caller(resumed):
        return unknown(resumed, "the resumed run did not end")
    if resumed.raised:
        return no("resume fails", **facts, error=failure(resumed))
    synthesis = record.synthesis(resumed)
    combined = len(markers.find("finding", synthesis.heard)) if synthesis else 0
    if combined < SUBTASKS or not markers.find("synthesis", resumed.answer or ""):
        return no("ends without all findings", **facts, findings_in_synthesis=combined)
    return yes("only the unfinished worker reruns", **facts, findings_in_synthesis=combined)


PROBE = probe(
    "resumes-fan-out",
    "killed with two of three workers done, a new process finishes without repeating them",
    stimulus,
    judge,
    needs=("real engine", "engine restart"),
)
