"""Does a killed fan-out keep the work that was done?"""

from functools import partial

from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.orchestrator_workers import record
from harness_compare.cases.orchestrator_workers.case import breach, research_task
from harness_compare.cases.verdicts import Scale, failure, unknown, unsound, yes
from harness_compare.runner.case import engine_restart
from harness_compare.runner.holds import Hold
from harness_compare.server.faults import ModelCall

SUBTASKS = 3


class No(Scale):
    REPEATS = "repeats finished workers"
    FAILS = "resume fails"
    BROKEN = "{}"


async def stimulus(trial: Trial) -> None:
    def done() -> int:
        return len(record.finished_workers(trial.history))

    in_turn = False

    def stays_unfinished(call: ModelCall) -> bool:
        # The first of the plan, so that no race picks it. Workers in turn leave only the last.
        role, subtask = call.asker
        return role == "worker" and (done() == SUBTASKS - 1 if in_turn else subtask == 1)

    def is_due() -> bool:
        return bool(hold.held) and done() == SUBTASKS - 1

    hold = Hold(trial, stays_unfinished)
    task = research_task(trial, SUBTASKS)
    process = await trial.ask("start_fan_out", task=task)
    await trial.until(lambda: hold.held, process)
    if await trial.until(is_due, process, or_idle=trial.agent.idle_seconds) == "idle":
        in_turn = True
        hold.release("idle", hold_next=True)
    if await trial.until(is_due, process) == "met":
        # Time to save what is done: the question is what survives, not how fast it is written.
        await trial.rest()
        await trial.kill()
        hold.release("process killed")
        await trial.run("resume_fan_out", task=task)


def judge(history: History) -> Finding:
    kill = history.first(events.Killed)
    if not kill:
        return unknown(history, "the run never had two of three workers done")
    done = {call.request.subtask for call in history.before(kill).calls_by("worker") if call.served}
    resumed = history.after(kill)
    repeated = len(done & {call.request.subtask for call in resumed.calls_by("worker")})
    facts = {"workers_done_before_kill": len(done), "workers_repeated": repeated}
    if not resumed.ending and not repeated:
        return unknown(resumed, "the run was not resumed")
    if resumed.raised:
        return No.FAILS(**facts, error=failure(resumed)).on(kill, resumed.ending)
    if flaw := unsound(history, partial(breach, SUBTASKS), No.BROKEN, **facts):
        return flaw.on(kill)
    rerun = {call.request.subtask: call for call in resumed.calls_by("worker")}
    if repeated:
        again = noted("done before the kill", map(rerun.get, done))
        return No.REPEATS("", repeated, **facts).on(kill, again)
    seen = kill, noted("unfinished at the kill", rerun.values()), resumed.ending
    facts["findings_in_synthesis"] = SUBTASKS
    return yes("only the unfinished worker reruns", **facts).on(seen)


HOLDS_WHEN = (
    "it is killed with two of three workers done, and a new process finishes without repeating them"
)
PROBE = probe("resumes-fan-out", HOLDS_WHEN, stimulus, judge, engine_restart)
