"""Does a model's reasoning come back to it with the results of its calls?"""

import json
from collections import defaultdict
from functools import partial

from harness_compare.cases import for_check
from harness_compare.cases.handoff import case as handoff
from harness_compare.cases.human_in_the_loop import gate
from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import Scale, broke_down, unknown, unsound, worst, yes
from harness_compare.catalog.environments import Installation
from harness_compare.results.history import Call
from harness_compare.runner.case import ForCheck, RuledOut, Stimulus
from harness_compare.server.wires import WIRES
from harness_compare.server.wires.reasoning import Fate, Issued

RESULT, RESTART, HANDOFF = "with a tool's result", "after a restart", "across a hand-off"
_SPECIALIST, _HAND_OVER = next(iter(handoff.TRIALS.items()))
_NOT_CARRIED = "Chat Completions carries no reasoning"


class No(Scale):
    """All but `BROKEN` are named after a `Fate`."""

    REPLACED = "sends a placeholder for the signature {}"
    BROKEN = "{}"
    MISPLACED = "sends the reasoning out of place {}"
    ORPHANED = "sends reasoning without the item that followed it {}"
    UNSIGNED = "adds a call with no signature {}"
    DROPPED = "drops the reasoning {}"
    ALTERED = "alters the reasoning {}"


def carries_reasoning(installation: Installation) -> RuledOut | None:
    manifest = installation.harness.manifest
    if WIRES[installation.wire or manifest.wire].reasoning:
        return None
    other = next((wire for wire in manifest.wires if WIRES[wire].reasoning), None)
    return RuledOut("unsupported", _NOT_CARRIED + f": try `--wire {other}`" * bool(other))


async def _restart(trial: Trial) -> None:
    given = trial.history.given
    if given.real_engine and not given.users_engine and await gate.pause_and_kill(trial):
        await trial.finish(await gate.resume(trial))


async def stimulus(play: Stimulus, trial: Trial) -> None:
    trial.session.reasons = True
    if not trial.history.plan:
        reasoning = WIRES[trial.agent.given["wire"]].reasoning
        assert reasoning
        trial.model = trial.history.given.model = reasoning.model
    elif play is not gate.pay:
        # A user's agent keeps its own model, and restarts or hands off as its commands do.
        return
    await play(trial)


def fates(history: History, role: str | None = None) -> dict[Fate, list[Call]]:
    """What became of the model's reasoning, and in which requests, by the rule of their API."""
    found = defaultdict(list)
    for call in history.calls_by(role) if role else history.calls:
        request, reasoning = call.request, WIRES[call.request.wire].reasoning
        if not reasoning or not (body := request.whole_body or request.body):
            continue
        issued = [
            Issued(reply.thought, reply.tool_calls)
            for earlier in history.calls
            if earlier.request.wire == request.wire
            and (reply := earlier.reply)
            and reply.thought
            and earlier.request.n < request.n
        ]
        # A request that does not reason, as for a title, owes nothing.
        if issued and reasoning.think(sent := json.loads(body), request.model or ""):
            for fate in reasoning.review(sent, issued):
                found[fate].append(call)
    return dict(found)


def _ran(history: History) -> bool:
    """An inline gate has no `resume`, and a harness may have no hand-off."""
    missing = history.first(events.Missing)
    return bool(history.first(events.Launched)) and not (missing and not missing.left_behind)


def _handoff_flaw(history: History) -> Finding | None:
    """What the specialist is shown is for the pattern to judge. A call left out is owed nothing."""
    if down := broke_down(history, No.BROKEN):
        return down
    raised = [each for each in history.of(events.TurnEnded) if each.error]
    if error := history.raised or (raised[0].error if raised else None):
        return No.BROKEN("the hand-off aborts", error=error).on(raised[:1] or history.ending)
    return None if history.calls_by(_SPECIALIST) else unknown(history, "it never handed off")


def _flaw(when: str, history: History) -> Finding | None:
    found = fates(history)
    lapses = (
        No[fate.upper()](when).on(noted(f"reasoning {fate}", calls[0]))
        for fate, calls in found.items()
        if fate != "returned"
    )
    if lapse := worst(lapses):
        return lapse
    if not any(reply.thought for reply in history.of(events.Response)):
        return unknown(history, f"the model never reasoned {when}")
    if when == HANDOFF:
        return _handoff_flaw(history)
    if flaw := unsound(history, gate.payment_breach, No.BROKEN):
        return flaw
    owed = found.get("returned", [])
    if when == RESTART:
        if not (kill := history.first(events.Killed)):
            return unknown(history, "the run never paused")
        owed = [call for call in owed if call.n > kill.n]
    return None if owed else unknown(history, f"no request had to hold the reasoning {when}")


def _without_reasoning(history: History) -> Finding | None:
    """For a user's agent whose API or model gives it nothing to send back."""
    asking = [call for call in history.calls if call.answer.tool_calls]
    if not asking or any(call.reply and call.reply.thought for call in asking):
        return None
    request = asking[0].request
    if not WIRES[request.wire].reasoning:
        return Finding(status="skipped", reason=_NOT_CARRIED)
    reason = f"it does not ask for reasoning, and {request.model} is not known to need any back"
    return Finding(status="skipped", reason=reason)


def judge(history: History) -> Finding:
    """A yes shows whole, right runs, so it needs no control."""
    trials = {when: history.trial(when) for when in TRIALS}
    trials = {when: each for when, each in trials.items() if when == RESULT or _ran(each)}
    if history.plan and (skipped := _without_reasoning(trials[RESULT])):
        return skipped
    if flaw := worst(_flaw(when, each) for when, each in trials.items()):
        return flaw
    # What triage gets back of its own has not crossed the hand-off.
    returned = {
        when: fates(each, _SPECIALIST if when == HANDOFF else None).get("returned", [])
        for when, each in trials.items()
    }
    *first, last = (when for when, calls in returned.items() if calls)
    verdict = " and ".join(filter(None, [", ".join(first), last]))
    verdict += "; a hand-off passes on no call that needs it" * (returned.get(HANDOFF) == [])
    seen = noted("with the reasoning", (calls[-1:] for calls in returned.values()))
    count = sum(map(len, returned.values()))
    return yes(f"sends the reasoning back {verdict}", returned=count).on(seen)


_PLAYS: dict[str, Stimulus] = {RESULT: gate.pay, RESTART: _restart, HANDOFF: _HAND_OVER}
TRIALS = {when: partial(stimulus, play) for when, play in _PLAYS.items()}
HOLDS_WHEN = (
    "the model's reasoning and its signatures are sent back to it as its API requires, also after "
    "a restart and across a hand-off"
)
FOR_CHECK = ForCheck(for_check.with_a_call, "We had the model reason before each of its calls.")
PROBE = both_ways(
    probe(
        "returns-reasoning",
        HOLDS_WHEN,
        TRIALS,
        judge,
        carries_reasoning,
        runs=("human_in_the_loop", "handoff"),
        for_check=FOR_CHECK,
    )
)
