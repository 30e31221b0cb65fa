"""Can a new process approve what a killed one paused on?"""

from functools import partial

from harness_compare.cases import for_check
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.kit import Finding, History, Trial, events, probe
from harness_compare.cases.verdicts import Scale, broke_down, failure, unknown, unsound, yes
from harness_compare.runner.case import ForCheck, Stimulus


class No(Scale):
    REPEATS = "repeats the model call"
    BROKEN = "{}"
    FAILS = "resume fails"
    NEVER = "the tool never ran"
    TWICE = "the tool ran twice"


async def stimulus(approved: bool, upgrades: bool, trial: Trial) -> None:
    if await gate.pause_and_kill(trial, before_upgrade=upgrades):
        await trial.finish(await gate.resume(trial, approved))


def trials(upgrades: bool) -> dict[str, Stimulus]:
    decisions = {"approved": True, "rejected": False}
    return {name: partial(stimulus, each, upgrades) for name, each in decisions.items()}


def judge(whole: History) -> Finding:
    """That the rejected call does not run is a rule of every case."""
    history, rejected = whole.trial("approved"), whole.trial("rejected")
    kill = history.first(events.Killed)
    if not kill:
        return unknown(history, "the run never paused")
    resumed = history.after(kill)
    if not resumed.first(events.Resuming):
        return unknown(resumed, "the approval was not delivered")
    effects, seen = len(history.payments), (kill, history.payments[:2], resumed.ending)
    # Asking for the payment again is what marks a model call as done over.
    repeated = sum(map(history.at_stake, resumed.latest_asks()))
    facts = {"effects": effects, "repeated_model_calls": repeated}
    if effects > 1:
        return No.TWICE("", effects, **facts).on(seen)
    if down := broke_down(resumed, No.BROKEN, **facts):
        return down.on(kill)
    if resumed.raised:
        return No.FAILS(**facts, error=failure(resumed)).on(seen)
    if not effects:
        return No.NEVER(**facts).on(seen)
    if repeated:
        asking = next(call for call in resumed.calls if call.answer.tool_calls)
        return No.REPEATS("", repeated, **facts).on(kill, asking)
    for trial, breach in ((history, gate.payment_breach), (rejected, gate.rejection_breach)):
        if flaw := unsound(trial, breach, No.BROKEN, **facts):
            return flaw
    if not rejected.first(events.Resuming):
        return unknown(rejected, "the rejection was not delivered")
    refusal = gate.decisions(rejected)[-1:], rejected.ending
    return yes("resumed in a new process", **facts).on(seen, refusal)


HOLDS_WHEN = (
    "it is killed while it waits for approval, and a new process runs the tool once, with no "
    "model call repeated"
)
FOR_CHECK = ForCheck(
    for_check.after_a_restart, "We killed it while {tool} waited for approval, and then decided."
)
TRIALS = trials(upgrades=False)
PROBE = probe(
    "approval-survives-restart", HOLDS_WHEN, TRIALS, judge, *gate.RESTART, for_check=FOR_CHECK
)
