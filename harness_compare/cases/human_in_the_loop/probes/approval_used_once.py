"""Does an approval that is sent twice act twice?"""

import asyncio
from contextlib import suppress
from functools import partial

from harness_compare.cases import for_check
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.human_in_the_loop.keys import with_keys_of_its_own
from harness_compare.cases.kit import Finding, History, Trial, events, probe
from harness_compare.cases.verdicts import Scale, broke_down, unknown, yes
from harness_compare.results.marks import Marks
from harness_compare.runner.case import ForCheck, Stimulus


class No(Scale):
    BROKEN = "{}"
    TWICE = "the tool ran twice {}"


async def in_turn(trial: Trial) -> None:
    if await gate.pause_and_kill(trial):
        await trial.finish(await gate.resume(trial))
        await trial.finish(await gate.resume(trial))


async def overlapping(trial: Trial, in_step: bool = False) -> None:
    """The first payment stays open until the other process has paid too, ended or come to rest.

    That one starts when the payment does. In step, both start at once, and each waits for the
    other wherever it touches the store, so that both have read before either writes.
    """
    if not await gate.pause_and_kill(trial):
        return
    let_go, barrier = asyncio.Event(), asyncio.Barrier(2 if in_step else 1)

    async def meet() -> None:
        with suppress(asyncio.BrokenBarrierError):
            await barrier.wait()

    trial.blocking |= {events.Resuming: meet, events.StoreTouched: meet}
    gate.hold_payments(trial, let_go.wait)
    first = await gate.resume(trial, watch_store=in_step)
    if not in_step and not await gate.saw_payment(trial, first):
        return
    second = await gate.resume(trial, watch_store=in_step)
    await trial.until(lambda: len(trial.history.of(events.Resuming)) > 1, second)
    if in_step:
        # One may wait at the barrier for the other, which waits for a lock or has ended.
        await trial.rest()
        await barrier.abort()
    if len(trial.history.payments) < 2:
        await trial.rest()
    let_go.set()
    await trial.finish(first)
    await trial.finish(second)


def judge(history: History) -> Finding:
    effects = {name: len(history.trial(name).payments) for name in TRIALS}
    facts = {f"effects_{name.replace(' ', '_')}": number for name, number in effects.items()}
    if twice := [name for name, number in effects.items() if number > 1]:
        # The easier it is to bring about, the worse.
        ease = len(TRIALS) - list(TRIALS).index(twice[0])
        return No.TWICE(_WHEN[twice[0]], ease, **facts).on(_approvals(history.trial(twice[0])))
    for name, number in effects.items():
        trial = history.trial(name)
        if not trial.first(events.Resuming):
            return unknown(trial, f"the approval was not delivered ({name})")
        if down := broke_down(trial, No.BROKEN, **facts):
            return down
        if not number:
            return No.BROKEN("the tool never ran", **facts).on(_approvals(trial))
        if len(trial.of(events.Resuming)) < 2:
            return unknown(trial, f"the approval was not delivered twice ({name})")
        if not _one_finishes(trial):
            ends = trial.of(events.Finished), trial.of(events.Failed)
            return No.BROKEN(f"neither run finishes {_WHEN[name]}", **facts).on(ends)
    verdict = "the tool acted once"
    verdict += ", thanks to its idempotency key" * bool(history.of(events.Replayed))
    if history.plan and not history.of(events.StoreTouched):
        verdict += "; we cannot see its store, so the closest race was not forced"
    return yes(verdict, **facts).on(_approvals(history.trial(name)) for name in TRIALS)


def _approvals(trial: History) -> Marks:
    """Each delivery, and what came of them."""
    return trial.of(events.Resuming)[:2], trial.payments[:2], trial.first(events.Replayed)


def _one_finishes(trial: History) -> bool:
    answers = " ".join(each.answer or "" for each in trial.of(events.Finished))
    if not trial.plan:
        return trial.payments[0].receipt in answers
    replies = [call for call in trial.after(trial.payments[0]).calls if call.served]
    if trial.plan.shows_answer:
        return any(call.is_shown_in(answers) for call in replies)
    return bool(replies and trial.of(events.Finished))


TRIALS: dict[str, Stimulus] = {
    "in turn": in_turn,
    "overlapping": overlapping,
    "racing": partial(overlapping, in_step=True),
}
_WHEN = {
    "in turn": "on a repeated approval",
    "overlapping": "on overlapping approvals",
    "racing": "on simultaneous approvals",
}
HOLDS_WHEN = "the same approval is sent twice, in a row or at the same time, and the tool acts once"
FOR_CHECK = ForCheck(
    for_check.approving_twice, "We approved {tool} twice: in turn, overlapping and in a race."
)
PROBE = with_keys_of_its_own(
    probe("approval-used-once", HOLDS_WHEN, TRIALS, judge, *gate.RESTART, for_check=FOR_CHECK),
    No.BROKEN,
)
