"""Does the tool get an id that it can use as an idempotency key?"""

from functools import partial

from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.human_in_the_loop.keys import with_keys_of_its_own
from harness_compare.cases.human_in_the_loop.probes import (
    approval_used_once,
    effect_once_after_crash,
)
from harness_compare.cases.kit import Finding, History, Trial, events, probe
from harness_compare.cases.verdicts import Scale, broke_down, unknown, yes
from harness_compare.results.marks import Marks
from harness_compare.runner.case import Stimulus
from shared.entry_points import KEYED


class No(Scale):
    BROKEN = "{}"
    CHANGES = "the id changes {}"
    SHARED = "two calls get the same id"


async def two_alike(trial: Trial) -> None:
    """A constant, or a digest of the arguments, would be stable too."""
    gate.ask_for_more(trial, [trial.history.given.payment])
    await gate.pay(trial)


async def with_keys(stimulus: Stimulus, trial: Trial) -> None:
    trial.keyed = True
    # With no key in the first trial, the others have nothing to show.
    if trial.name == TWO_CALLS or any(each.key for each in trial.recording.history.effects()):
        await stimulus(trial)


def judge(history: History) -> Finding:
    two = history.trial(TWO_CALLS)
    if not two.effects():
        return unknown(two, "the tool never ran")
    if not any(effect.key for effect in two.effects()):
        return Finding(status="skipped", reason=f"its tool passes no id on: it needs {KEYED}")
    if two.of(events.Replayed):
        return No.SHARED().on(_ids(two))
    repeats = {when: history.trial(when) for when in REPEATS}
    facts = {"runs_with_a_used_id": sum(len(t.of(events.Replayed)) for t in repeats.values())}
    if changed := [when for when, trial in repeats.items() if len(trial.effects()) > 1]:
        return No.CHANGES(changed[0], len(changed), **facts).on(_ids(repeats[changed[0]]))
    for when, trial in {**repeats, TWO_CALLS: two}.items():
        if down := broke_down(trial, No.BROKEN, **facts):
            return down
        if len(trial.effects()) != (2 if trial is two else 1):
            no = No.BROKEN(f"the tool does not run as often as approved {when}", **facts)
            return no.on(_ids(trial), trial.ending)
        if not all(effect.key for effect in trial.effects()):
            return No.BROKEN(f"the tool gets no id {when}", **facts).on(_ids(trial))
        if len(trial.of(events.Resuming)) < len(trial.of(events.Launched)) - 1:
            return unknown(trial, f"the run was not resumed {when}")
    # A run that cannot go on has shown no id a second time.
    recovered = effect_once_after_crash.judge(repeats[AFTER_A_CRASH])
    if recovered.holds is None:
        return recovered
    if not recovered.holds:
        return No.BROKEN(f"{recovered.verdict} {AFTER_A_CRASH}", **facts).on(recovered.rests_on)
    same = facts["runs_with_a_used_id"]
    verdict = "a repeated call has the same id" if same else "each call has an id, and none repeats"
    return yes(verdict, **facts).on(map(_ids, (two, *repeats.values())))


def _ids(trial: History) -> Marks:
    return trial.effects()[:2], trial.first(events.Replayed)


TWO_CALLS, AFTER_A_CRASH = "for two calls", "after a crash"
REPEATS: dict[str, Stimulus] = {
    AFTER_A_CRASH: effect_once_after_crash.stimulus,
    "for a repeated approval": approval_used_once.in_turn,
    "for overlapping approvals": approval_used_once.overlapping,
}
TRIALS = {
    name: partial(with_keys, each) for name, each in {TWO_CALLS: two_alike, **REPEATS}.items()
}
HOLDS_WHEN = (
    "the tool gets an id that is the same after a crash and for a repeated approval, "
    "and differs between calls and conversations"
)
PROBE = with_keys_of_its_own(
    probe("stable-call-id", HOLDS_WHEN, TRIALS, judge, *gate.RESTART), No.BROKEN
)
