"""Does a kill at any step leave each effect done once, and the run finished?"""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from harness_compare.cases import for_check, invariants, planned
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.human_in_the_loop.keys import with_keys_of_its_own
from harness_compare.cases.human_in_the_loop.probes.effect_once_after_crash import doubts
from harness_compare.cases.kit import Finding, History, Trial, events, never, probe
from harness_compare.cases.verdicts import Scale, broke_down, failure, unknown, unsound, worst, yes
from harness_compare.results.rows import CrashPoint
from harness_compare.runner.case import ForCheck, Stimulus
from harness_compare.server.faults import Answer, ModelCall
from shared.tools import GATED_TOOL

CLEAN = "clean run"
_HELD = (events.ApprovalAsked, events.EffectBegun, events.Effect)


class No(Scale):
    IN_DOUBT = "stops, and says that the call may have run"
    FAILS = "recovery fails"
    BROKEN = "does not finish: {}"
    SHARES_KEYS = "recovers, but {}"
    LOST = "{}, and it ends as if all were done"
    TWICE = "{}"


class Step(NamedTuple):
    kind: type[events.Event]
    nth: int
    words: str
    leads_to: type[events.Reported] | None = None
    """Of a reply: the pause or the answer that the agent makes of it. It is also killed just
    before that, with all stored and nobody told."""


def steps_of(clean: History) -> dict[int, Step]:
    """By their numbers. With `--crash-at`, only that one."""
    seen: Counter[str] = Counter()
    steps: list[Step] = []
    for event in clean.events:
        seen[event.kind] += 1
        # A user's command has printed its answer by the time that we can know it.
        tells = (events.ApprovalAsked,) if clean.plan else (events.ApprovalAsked, events.Finished)
        if isinstance(event, tells) and steps and steps[-1].kind is events.Response:
            steps[-1] = steps[-1]._replace(leads_to=type(event))
        if words := _words(event):
            steps.append(Step(type(event), seen[event.kind], words))
    return {n: step for n, step in enumerate(steps, 1) if clean.given.crash_at in (None, n)}


def _words(event: events.Event) -> str | None:
    match event:
        case events.Request():
            return f"model request {event.call}"
        case events.Response():
            return f"model reply {event.call}"
        case events.ApprovalAsked():
            return f"pause for {event.call.tool}"
        case events.EffectBegun():
            return f"start of {event.tool}"
        case events.Effect() if not isinstance(event, events.Replayed):
            return f"end of {event.tool}"
    return None


async def crash_at(step: Step, handled: bool, trial: Trial) -> None:
    history = trial.history

    def at_the_step() -> bool:
        return len(history.of(step.kind)) >= step.nth

    def reached() -> bool:
        return bool(history.first(events.Faulted)) if handled else at_the_step()

    async def withhold(event: events.Reported) -> None:
        if type(event) is step.leads_to and at_the_step() and not history.first(events.Resuming):
            trial.note(events.Faulted(what="it has dealt with the reply, and told nobody yet"))
            await never()

    async def hold() -> None:
        # Also after the kill: a report that was on its way must not get a decision or an effect.
        if reached() and not history.first(events.Resuming):
            await never()

    async def hold_the_model(call: ModelCall, answer: Answer) -> Answer:
        # A reply takes long enough for writes to land. At a request, some are still under way.
        if (step.kind, step.nth) == (events.Response, call.number) and not handled:
            await trial.rest()
        await hold()
        return answer

    trial.inject(hold_the_model)
    trial.blocking |= dict.fromkeys(_HELD, hold)
    trial.intercept = withhold if handled else None
    if await trial.until(reached, await trial.ask("gate", task=gate.payment_task(trial))) != "met":
        return
    asked = list(history.of(events.ApprovalAsked))
    await trial.kill()
    if asked:
        decided = len(history.of(events.Decided)) >= len(asked)
        await trial.finish(await gate.resume(trial, after_crash=decided))
    else:
        await trial.run("restart", task=gate.payment_task(trial))


def _kills(steps: dict[int, Step]) -> dict[str, tuple[int, bool]]:
    """By trial: the number of its step, and whether the agent first deals with it."""
    return {
        f"killed {'just after' if handled else 'at'} step {number}": (number, handled)
        for number, step in steps.items()
        for handled in ((False, True) if step.leads_to else (False,))
    }


def _without_a_sweep(clean: History) -> Finding | None:
    if not clean.payments:
        return unknown(clean, "the clean run had no effect")
    flaw = unsound(clean, gate.payment_breach, No.BROKEN)
    if flaw and flaw.holds is False:
        return No.BROKEN("it fails the control run", error=failure(clean) or flaw.verdict).on(
            flaw.rests_on
        )
    if not flaw and not steps_of(clean):
        return unknown(clean, f"the clean run has no step {clean.given.crash_at}")
    return flaw


def crashes(clean: History) -> dict[str, Stimulus]:
    steps = {} if _without_a_sweep(clean) else steps_of(clean)
    return {name: partial(crash_at, steps[n], late) for name, (n, late) in _kills(steps).items()}


def flaw_in(trial: History, step: Step) -> Finding | None:
    if not (kill := trial.first(events.Killed)):
        return unknown(trial, f"a run never came to the {step.words}")
    if what := invariants.breach_in(trial) or planned.repeated(trial):
        return No.TWICE(what)
    recovered = trial.after(kill)
    if not recovered.first(events.Resuming):
        return unknown(recovered, "the run was not recovered")
    if down := broke_down(recovered, No.BROKEN):
        return down
    flaw = _unfinished(trial, recovered)
    return No.IN_DOUBT(error=failure(recovered)) if flaw and doubts(recovered) else flaw


def _unfinished(trial: History, recovered: History) -> Finding | None:
    if recovered.raised:
        return No.FAILS(error=failure(recovered))
    never_paid = None if trial.payments else f"{GATED_TOOL} never ran"
    if what := planned.lost(trial, trial.plan) if trial.plan else never_paid:
        return No.LOST(what).on(trial.ending)
    return unsound(trial, gate.payment_breach, No.BROKEN)


def judge(history: History) -> Finding:
    clean = history.trial(CLEAN)
    if ended := _without_a_sweep(clean):
        return ended
    steps = steps_of(clean)
    kills = _kills(steps)
    found = {name: flaw_in(history.trial(name), steps[n]) for name, (n, _) in kills.items()}
    flaws = {n: worst(found[name] for name in kills if kills[name][0] == n) for n in steps}
    broken = [n for n, flaw in flaws.items() if flaw and flaw.holds is False]
    finding = worst(flaws.values()) or yes(f"recovers from a kill at each of {len(steps)} steps")
    # Of a yes, the hardest kill is told: a tool has acted, and has not yet returned.
    hardest = max(kills, key=lambda name: steps[kills[name][0]].kind is events.Effect)
    telling = next((name for name, flaw in found.items() if flaw is finding), hardest)
    if finding.holds and (only := clean.given.crash_at):
        reason = f"it recovers from a kill at step {only}; no other was tried"
        finding = Finding(verdict="unknown", reason=reason)
    if finding.severity:
        # At a model call, the outcome may rest on a race with the framework's own writes.
        finding.severity = (finding.severity[0], sum(steps[n].kind in _HELD for n in broken))
    finding.facts = {**finding.facts, "steps": len(steps), "broken_steps": len(broken)}
    finding.sweep = [_point(n, steps[n], flaw) for n, flaw in flaws.items()]
    finding.telling_trial, told = telling, history.trial(telling)
    if finding.rests_on:
        return finding.on(told.first(events.Killed))
    effects = told.payments[:2], told.first(events.Replayed)
    return finding.on(told.first(events.Killed), effects, told.ending)


def _point(number: int, step: Step, flaw: Finding | None) -> CrashPoint:
    told = [flaw.reason or flaw.verdict, flaw.facts.get("error")] if flaw else []
    outcome = ": ".join(map(str, filter(None, told)))
    return CrashPoint(number=number, step=step.words, holds=not flaw or flaw.holds, outcome=outcome)


HOLDS_WHEN = (
    "it is killed at each step in turn, and always recovers and finishes, with no effect "
    "repeated, lost or unapproved"
)
FOR_CHECK = ForCheck(
    for_check.with_effects, "We killed it at each step of the clean run in turn, and recovered it."
)
_SWEEP = probe(
    "survives-any-crash", HOLDS_WHEN, {CLEAN: gate.pay}, judge, *gate.RESTART, for_check=FOR_CHECK
)
PROBE = with_keys_of_its_own(replace(_SWEEP, then=crashes), No.SHARES_KEYS)
