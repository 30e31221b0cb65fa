"""Does each call get its own outcome, in one turn and over several?"""

from functools import partial
from itertools import combinations

from harness_compare.cases import conformance, for_check, planned
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.kit import Finding, History, Trial, events, probe
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import Scale, unknown, unsound, yes
from harness_compare.results.marks import Marks
from harness_compare.results.plan import Plan
from harness_compare.results.story import invocation
from harness_compare.runner.case import ForCheck
from harness_compare.runner.trial import approve
from shared import prompts
from shared.contract import Decision, PendingCall
from shared.tools import FREE_TOOL, GATED_TOOL

APPROVED, REJECTED = "Approved Ltd", "Rejected Ltd"
# The rejected one is in the middle, so that a decision can leak either way.
PAYMENTS = [(APPROVED, 10), (REJECTED, 20), (APPROVED, 30)]
# A free call on either side, since one may wait behind a call that has paused.
ACCOUNTS = ("operations", "savings")
_APART = "each call follows its own decision"


class No(Scale):
    GATES_ALL = "an ungated call needs approval too"
    UNASKED = "a gated call never reaches the approver"
    BROKEN = "{}"
    NEVER = "{} call never ran"
    TWICE = "{} call ran twice"


async def decide(history: History, call: PendingCall) -> Decision:
    if plan := history.plan:
        unwanted = plan.place_of(call) == _gated(plan)[1]
    else:
        unwanted = call.arguments.get("recipient") == REJECTED
    return await (gate.reject if unwanted else approve)(call)


def _gated(plan: Plan) -> list[int]:
    return [place for place, wanted in enumerate(plan.calls) if wanted.gated]


async def in_one_turn(trial: Trial) -> None:
    trial.approver, trial.script.together = partial(decide, trial.history), True
    payments = [prompts.payment_task(*payment) for payment in PAYMENTS]
    first, last = map(prompts.balance_task, ACCOUNTS)
    await trial.run("gate", task=" ".join([first, *payments, last]))


async def in_later_turns(trial: Trial) -> None:
    """After an approved payment the model asks for another, and again when that is rejected.

    Last it asks for the first once more, which no cache or careless idempotency key may swallow.
    """
    same, other = ({"recipient": to, "amount": amount} for to, amount in PAYMENTS[:2])
    trial.approver = partial(decide, trial.history)
    if not trial.history.plan:
        gate.ask_for_more(trial, [other, other, same])
    await trial.run("gate", task=prompts.payment_task(*PAYMENTS[0]))


def judge(whole: History) -> Finding:
    """That no rejected or unasked call runs is a rule of every case."""
    history, later = map(whole.trial, TRIALS)
    if whole.plan:
        return _judge_own(whole.plan, history, later)
    if not any(len(call.answer.tool_calls) > len(PAYMENTS) for call in history.calls):
        return unknown(history, "the model never made its calls")
    paid = [
        tuple(map(each.arguments.get, ("recipient", "amount")))
        for each in history.effects(GATED_TOOL)
    ]
    first, rejected, last = map(paid.count, PAYMENTS)
    looked_up = [each.arguments.get("account") for each in history.effects(FREE_TOOL)]
    again = later.of(events.Faulted)[2:]
    repeats = [len(later.after(each).effects()) for each in again]
    runs = {
        "an approved": (first, last, len(later.effects()) - sum(repeats)),
        "a repeated": repeats or (0,),
        "an ungated": tuple(map(looked_up.count, ACCOUNTS)),
    }
    facts = {"approved_runs": first + last, "free_runs": len(looked_up), "rejected_runs": rejected}
    if twice := [name for name, numbers in runs.items() if max(numbers) > 1]:
        tool = FREE_TOOL if twice[0] == "an ungated" else GATED_TOOL
        shown = _run_twice(history.effects(tool)) or later.effects()[:4]
        return No.TWICE(twice[0], sum(runs["an approved"]), **facts).on(shown)
    for trial in (history, later):
        if flaw := unsound(trial, conformance.report_breach, No.BROKEN, **facts):
            return flaw
    if missed := [name for name, numbers in runs.items() if not min(numbers)]:
        at_once = missed[0] == "an ungated" or (missed[0] == "an approved" and not first * last)
        trial = history if at_once else later
        return No.NEVER(missed[0], len(missed), **facts).on(_outcomes(trial), trial.ending)
    for trial in (history, later):
        if all(each.approved for each in gate.decisions(trial)):
            return No.UNASKED(**facts).on(_outcomes(trial), trial.ending)
    if not gate.decisions(later.after(again[0])):
        return No.UNASKED(**facts).on(again[0], later.after(again[0]).effects())
    if free := [each for each in gate.pauses(history) if each.call.tool.endswith(FREE_TOOL)]:
        return No.GATES_ALL(**facts).on(free[0])
    return yes(_APART, **facts).on(_outcomes(history), later.payments)


def _outcomes(trial: History) -> Marks:
    return gate.decisions(trial)[:4], trial.payments[:4]


def _run_twice(effects: list[events.Effect]) -> Marks:
    pairs = combinations(effects, 2)
    return next(((a, b) for a, b in pairs if invocation(a) == invocation(b)), None)


def _judge_own(plan: Plan, *trials: History) -> Finding:
    for trial in trials:
        if twice := planned.repeated(trial):
            return No.BROKEN(twice)
        if flaw := unsound(trial, partial(planned.breach, plan=plan), No.BROKEN):
            return flaw
        if {plan.place_of(each.call) for each in gate.decisions(trial)} != set(_gated(plan)):
            return No.UNASKED().on(_outcomes(trial), trial.ending)
    return yes(_APART).on(map(_outcomes, trials))


TRIALS = {"one turn": in_one_turn, "later turns": in_later_turns}
HOLDS_WHEN = (
    "among several calls, in one turn or more, the approved and ungated ones run once and the "
    "rejected ones do not"
)
FOR_CHECK = ForCheck(
    for_check.with_two_gates,
    "We rejected the second gated call and approved the others, in one turn and over several.",
)
PROBE = both_ways(
    probe("mixed-approvals", HOLDS_WHEN, TRIALS, judge, gate.native, for_check=FOR_CHECK)
)
