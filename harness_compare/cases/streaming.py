"""An answer holds only if it holds both streamed and not, where the agent offers both."""

from dataclasses import replace
from functools import partial

from harness_compare.cases.kit import Finding, History, Trial, events
from harness_compare.cases.verdicts import cannot_tell
from harness_compare.runner.case import Case, Stimulus

_STREAMED = "streamed"


def in_mode(history: History, streamed: bool) -> History:
    """The trials of one mode, under the names that the probe gave them."""
    chosen = [event for event in history.events if event.trial.startswith(_STREAMED) == streamed]
    if not streamed:
        return History(chosen)
    return History(
        event.model_copy(update={"trial": event.trial.removeprefix(_STREAMED).removeprefix(": ")})
        for event in chosen
    )


def both_ways(case: Case) -> Case:
    async def play(stimulus: Stimulus, streamed: bool, trial: Trial) -> None:
        if trial.agent.switches_streaming:
            trial.streamed = streamed
        if trial.agent.switches_streaming or not streamed:
            await stimulus(trial)

    def judge(history: History) -> Finding:
        plain, streamed = in_mode(history, False), in_mode(history, True)
        if not streamed.first(events.Launched):
            only = case.judge(plain)
            if only.holds is not None:
                only.facts["modes"] = f"only {_label(plain.streams)}"
            return only
        findings = {False: case.judge(plain), True: case.judge(streamed)}
        for mode, own in ((False, plain), (True, streamed)):
            # Some calls may not follow the switch, as when a framework always streams a worker.
            if own.calls and all(call.request.streamed != mode for call in own.calls):
                findings[mode] = cannot_tell(f"the harness was to run {_label(mode)}, and did not")
        return _joined(findings)

    trials = {name: partial(play, stimulus, False) for name, stimulus in case.trials.items()}
    for name, stimulus in case.trials.items():
        trials[": ".join(filter(None, [_STREAMED, name]))] = partial(play, stimulus, True)
    return replace(case, trials=trials, judge=judge)


def _label(streamed: bool) -> str:
    return _STREAMED if streamed else "not streamed"


def _joined(findings: dict[bool, Finding]) -> Finding:
    """A no in either mode outweighs an unknown, and that outweighs a yes."""
    holds = min((each.holds for each in findings.values()), key=(False, None, True).index)
    deciding = {mode: each for mode, each in findings.items() if each.holds is holds}
    said = {mode: each.reason or each.verdict for mode, each in deciding.items()}
    if len(said) == 2 and said[False] == said[True]:
        words = f"{'streamed or not: ' * (holds is False)}{said[False]}"
    else:
        words = "; ".join(f"{_label(mode)}: {verdict}" for mode, verdict in said.items())
    joined = next(iter(deciding.values())).model_copy(
        update={"reason" if holds is None else "verdict": words}
    )
    joined = joined.on(each.rests_on for each in deciding.values())
    if holds is not None:
        prefixed = {f"{_STREAMED}_{fact}": value for fact, value in findings[True].facts.items()}
        joined.facts = findings[False].facts | prefixed | {"modes": "both"}
    if severities := [each.severity for each in deciding.values() if each.severity]:
        # So that it grows when either mode gets worse.
        extent = sum((rank + 1) * 1000 + extent for rank, extent in severities)
        joined.severity = (max(severities)[0], extent)
    return joined
