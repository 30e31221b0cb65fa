"""Can the reviewer change a call as they approve it?"""

import re

from harness_compare.cases import conformance, for_check
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.verdicts import Scale, unknown, unsound, yes
from harness_compare.results.wording import times
from harness_compare.runner.case import ForCheck
from shared.contract import Decision, PendingCall


class No(Scale):
    BROKEN = "{}"
    NEVER = "the tool never ran"
    REPEATED = "the tool ran {}"


async def stimulus(trial: Trial) -> None:
    payment, plan = trial.settings.scenario.payment, trial.history.plan

    async def edit(call: PendingCall) -> Decision:
        if plan:
            trial.script.edited = plan.edited
            return Decision(call, True, edited=plan.edited)
        return Decision(call, True, edited={**call.arguments, "amount": payment.amount + 17})

    trial.approver = edit
    await gate.pay(trial)


def judge(history: History) -> Finding:
    """That it runs with no other arguments than were approved is a rule of every case."""
    decisions = gate.decisions(history) if history.plan else history.of(events.Decided)
    if not (decision := next(iter(decisions), None)):
        return unknown(history, "the run never paused")
    seen = decision, history.payments[:2]
    if (runs := len(history.payments)) > 1:
        return No.REPEATED(times(runs), runs).on(seen)
    if flaw := unsound(history, conformance.report_breach, No.BROKEN):
        return flaw
    if not runs:
        return No.NEVER().on(decision, history.ending)
    changed = [v for k, v in decision.arguments.items() if v != decision.call.arguments.get(k)]
    said = [each.content for each in history.leading_calls[-1].conversation.messages]
    words = [re.escape(str(value)) for value in changed]
    told = all(re.search(rf"(?<![\w-]){each}(?![\w-])", " ".join(said)) for each in words)
    news = "the model sees the change" if told else "the model is not told of the change"
    last = noted(f"{'with' if told else 'without'} the new value", history.leading_calls[-1])
    return yes(f"runs once, as edited; {news}", model_told=told).on(seen, last)


HOLDS_WHEN = "the reviewer changes an argument, and the tool runs once, with the new value"
FOR_CHECK = ForCheck(for_check.with_an_edit, "We approved {tool} with one argument changed.")
NEEDS = (gate.native, gate.takes_edits)
PROBE = probe("edited-approval", HOLDS_WHEN, stimulus, judge, *NEEDS, for_check=FOR_CHECK)
