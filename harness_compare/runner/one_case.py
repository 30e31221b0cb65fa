"""Runs one case on one agent: its trials and its repeats."""

import asyncio
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

from harness_compare.agents.activity import idle_cores
from harness_compare.agents.agent import Agent
from harness_compare.agents.logs import Log
from harness_compare.results import events, story, texts
from harness_compare.results.history import History
from harness_compare.results.rows import RACED, Evidence, Repeats, Result
from harness_compare.runner.archive import Archive
from harness_compare.runner.case import Case, Stimulus
from harness_compare.runner.recording import Recording
from harness_compare.runner.settings import Settings
from harness_compare.runner.slots import Capacity
from harness_compare.runner.trial import Trial
from harness_compare.server.scenario_faults import scripted
from harness_compare.server.session import Serve

# A trial that has rested this long is waiting, and its core can go to another.
_WAITING_AFTER_SECONDS = 0.06
# Those that wait wake up again, so with no core idle it takes this many such rests.
_RESTS_ON_A_BUSY_MACHINE = 12
# Enough to tell one that always comes from a rare race.
_RUNS_OF_A_VIOLATION = 3


def badness(run: Evidence) -> tuple[object, ...]:
    """To sort by. The worst run is the one whose story is wanted."""
    unwell = (run.status == "violated", run.status == "error")
    return (True, None, False).index(run.holds), *unwell, run.severity or ()


def _is_violation(run: Evidence) -> bool:
    return run.status == "violated"


def _summed_up(runs: list[Evidence]) -> Evidence:
    """The worst run, and how often the others agree with it."""
    tally = Counter(run.holds for run in runs)
    details = [{**run.facts, "verdict": run.verdict} for run in runs]
    unsteady = {k for one in details for k in one if any(d.get(k) != one[k] for d in details)}
    counts = {"yes": tally[True], "no": tally[False], "unknown": tally[None]}
    worst = max(runs, key=badness)
    worst.repeats = Repeats(runs=len(runs), **counts, unsteady=sorted(unsteady))
    if len(tally) > 1:
        worst.holds = None
        worst.verdict = f"varies: held {tally[True]} of {len(runs)}, else {worst.verdict}"
    return worst


async def _until_it_waits(trial: Trial) -> None:
    while not trial.agent.pids():
        await asyncio.sleep(_WAITING_AFTER_SECONDS / 3)
    for _ in range(_RESTS_ON_A_BUSY_MACHINE):
        await trial.lull(_WAITING_AFTER_SECONDS)
        if idle_cores() >= 0:
            return


@dataclass(frozen=True)
class CaseRun:
    case: Case
    subject: str
    """The name of the harness, or of the user's agent."""
    make_agent: Callable[[Log], Agent]
    settings: Settings
    serve: Serve
    capacity: Capacity
    archive: Archive
    on_traces: Callable[[bytes], None] | None = None
    variant: str = ""
    """Sets its files apart from those of the same case with another plan."""
    on_history: Callable[[History], None] = lambda _: None
    doubts_violations: bool = False
    """A probe's violation is run again, to see whether it comes every time."""

    async def result(self) -> Result:
        return Result(harness=self.subject, case=self.case.name, **dict(await self._repeated()))

    async def _repeated(self) -> Evidence:
        repeat = self.settings.repeat if self.case.probe else 1
        runs = await asyncio.gather(*(self._once(number) for number in range(repeat)))
        doubted = self.case.probe and self.doubts_violations
        while doubted and len(runs) < _RUNS_OF_A_VIOLATION and all(map(_is_violation, runs)):
            runs.append(await self._once(len(runs)))
        violations = sum(map(_is_violation, runs))
        if repeat == 1 and violations in (0, len(runs)):
            return runs[0]
        row = _summed_up(runs)
        if doubted and 0 < violations < len(runs) and row.holds is False:
            row.facts[RACED] = True
            row.reason = f"{row.reason}, in {violations} of {len(runs)} runs: this rests on a race"
            row.verdict = row.reason
        return row

    async def _once(self, number: int) -> Evidence:
        recording = Recording(partial(self._pass_on, number + 1))
        await self._in_turn(self.case.trials, recording)
        async with asyncio.TaskGroup() as group:
            for name, stimulus in self.case.then(recording.history).items():
                group.create_task(self._in_turn({name: stimulus}, recording))
        self.on_history(recording.history)
        return self._judge_and_keep(recording, self.variant + f".{number + 1}" * bool(number))

    def _pass_on(self, repeat: int, event: events.Event) -> None:
        if on_event := self.settings.on_event:
            line = events.to_json(event, harness=self.subject, case=self.case.name, repeat=repeat)
            on_event(self.archive.scrub(line))

    async def _in_turn(self, trials: Mapping[str, Stimulus], recording: Recording) -> None:
        rank = 1 if self.case.slow or recording.history.events else 2
        async with self.capacity.cases.taken(rank):
            for name, stimulus in trials.items():
                async with self.capacity.cores.taken(rank) as give_back:
                    trial = Trial(name, self.make_agent(recording.log), self.settings, recording)
                    waiting = asyncio.create_task(_until_it_waits(trial))
                    waiting.add_done_callback(lambda _, free=give_back: free())  # type: ignore[misc]
                    try:
                        await self._play(trial, stimulus)
                    finally:
                        waiting.cancel()
                if trial.history.plan and name not in self.case.trials:
                    recording.thin(trial.history)

    async def _play(self, trial: Trial, stimulus: Stimulus) -> None:
        scenario = self.settings.scenario
        # A probe needs the fake, also when a case on a live model builds on it.
        live = None if self.case.probe else self.settings.live
        given = events.Given(
            live=bool(live),
            model=self.settings.model,
            subtasks=scenario.subtasks,
            payment=scenario.payment.model_dump(),
            delay_seconds=scenario.delay_seconds,
            crash_at=self.settings.crash_at,
            **trial.agent.given,
        )
        given.wire = self.settings.wire and given.wire
        trial.note(given)
        trial.session.model = live or trial.session.model
        if given.plan:
            trial.follow_script()
        trial.session.on_traces = self.on_traces
        trial.inject(scripted(scenario))
        async with trial.opened(self.serve):
            await stimulus(trial)

    def _judge_and_keep(self, recording: Recording, suffix: str) -> Evidence:
        stem = f"{self.subject}/{self.case.name.replace('/', '.')}{suffix}"
        path, history = self.archive.write_history(stem, recording.history)
        finding = self.case.judge(history)
        return Evidence(
            **dict(finding),
            steps=story.steps(history, finding),
            timeline=story.timeline(history) if self.case.aligned else [],
            spans=story.spans(history) if history.spans or self.settings.otel else None,
            texts=texts.sent(history) if self.case.aligned and finding.status != "error" else {},
            normalised_bytes=texts.normalised_bytes(history),
            wire=history.wire,
            history=path,
            log=self.archive.write_log(stem, recording.log),
        )
