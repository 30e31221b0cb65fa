"""Is an effect repeated when the process dies before the tool returns?"""

from harness_compare.cases import for_check
from harness_compare.cases.controls import Control, controlled
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.human_in_the_loop.keys import with_keys_of_its_own
from harness_compare.cases.kit import Finding, History, Trial, events, probe
from harness_compare.cases.verdicts import Scale, Why, broke_down, failure, unknown, unsound, yes
from harness_compare.results.wording import IN_DOUBT
from harness_compare.runner.case import ForCheck


class No(Scale):
    FAILS = "resume fails"
    BROKEN = "{}"
    ASKS_AGAIN = "the tool ran twice, after asking for approval again"
    TWICE = "the tool ran twice"


async def stimulus(trial: Trial) -> None:
    gate.hold_payments(trial)
    process = await trial.ask("gate", task=gate.payment_task(trial))
    if await gate.saw_payment(trial, process):
        await trial.rest()
        await trial.kill()
        trial.blocking.clear()
        await trial.finish(await gate.resume(trial, after_crash=True))


async def killed_before_the_tool(trial: Trial) -> None:
    if (plan := trial.history.plan) and not plan.target.gated:
        await gate.pay(trial)
    elif await gate.pause_and_kill(trial):
        await trial.finish(await gate.resume(trial, after_crash=True))


def doubts(history: History) -> bool:
    """Only the framework can word this, so the control shows that it does not always say so."""
    results = [call.conversation.said_by("tool") for call in history.calls]
    return any(map(IN_DOUBT.search, [history.raised or history.answer, *results]))


def _control_breach(history: History) -> Why | None:
    if doubts(history):
        return Why("it is in doubt for no reason", history.ending)
    return gate.payment_breach(history)


def judge(history: History) -> Finding:
    kill = history.first(events.Killed)
    if not kill:
        return unknown(history, "the tool never ran")
    resumed = history.after(kill)
    again = resumed.first(events.ApprovalAsked), resumed.first(events.Replayed)
    end = None if history.payments[1:] else resumed.ending
    return _recovery(history, resumed).on(history.payments[:2], kill, again, end)


def _recovery(history: History, resumed: History) -> Finding:
    effects = len(history.payments)
    facts = {"effects": effects, "asked_again": bool(resumed.of(events.ApprovalAsked))}
    if effects > 1:
        return (No.ASKS_AGAIN if facts["asked_again"] else No.TWICE)("", effects, **facts)
    if not resumed.first(events.Resuming):
        return unknown(resumed, "the run was not resumed")
    if down := broke_down(resumed, No.BROKEN, **facts):
        return down
    if doubts(resumed):
        return yes("says that the call may have run, and does not repeat it", **facts)
    if resumed.raised:
        return No.FAILS(**facts, error=failure(resumed))
    keyed = resumed.of(events.Replayed)
    how = "repeats the call with the same idempotency key" if keyed else "does not repeat the call"
    return unsound(history, gate.payment_breach, No.BROKEN, **facts) or yes(
        f"finishes, and {how}", **facts
    )


HOLDS_WHEN = (
    "it is killed inside a tool that has already acted, and the resumed run does not act again: "
    "it finishes, or says that the call may have run"
)
FOR_CHECK = ForCheck(
    for_check.each_effect, "We killed it inside {tool}, just after its effect, and recovered it."
)
CRASHES = controlled(
    probe(
        "effect-once-after-crash", HOLDS_WHEN, stimulus, judge, *gate.RESTART, for_check=FOR_CHECK
    ),
    No.BROKEN,
    Control(killed_before_the_tool, _control_breach),
)
PROBE = with_keys_of_its_own(CRASHES, No.BROKEN)
