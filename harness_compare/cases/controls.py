"""A yes needs a control: without the fault, the same agent does the right thing."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from harness_compare.cases import conformance
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial
from harness_compare.cases.streaming import in_mode
from harness_compare.cases.verdicts import Breach, Scale, Why, broke_down, failure
from harness_compare.runner.case import Case, Stimulus


class Control(NamedTuple):
    stimulus: Stimulus
    breach: Breach
    name: str = "control"


async def _check_balance(trial: Trial) -> None:
    await trial.run("gate", task=BALANCE_TASK)


BALANCE = Control(_check_balance, conformance.balance_breach)


def controlled(case: Case, broken: Scale, *controls: Control) -> Case:
    def under_the_fault(history: History) -> Finding:
        return case.judge(History(event for event in history.events if event.trial in case.trials))

    async def if_needed(control: Control, trial: Trial) -> None:
        if under_the_fault(in_mode(trial.recording.history, bool(trial.streamed))).holds:
            await control.stimulus(trial)

    def judge(history: History) -> Finding:
        finding = under_the_fault(history)
        for control in controls if finding.holds else ():
            trial = history.trial(control.name)
            error = failure(trial)
            if why := Why(error, trial.ending) if error else control.breach(trial):
                if (down := broke_down(trial, broken)) and down.holds is None:
                    return down
                return broken("fails the control run", error=str(why)).on(why.marks)
        return finding

    trials = {control.name: partial(if_needed, control) for control in controls}
    return replace(case, trials={**case.trials, **trials}, judge=judge)
