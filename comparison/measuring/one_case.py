"""Runs one case on one harness: its trials, its repeats and, if need be, its remedy."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from comparison.cases import stimuli
from comparison.cases.case import Case, Stimulus
from comparison.evidence import story, texts
from comparison.evidence.results import SCORECARD, Evidence, Finding, Remedy, Repeats, Result
from comparison.measuring.archive import Archive
from comparison.running.bench import Bench
from comparison.running.recording import Recording
from comparison.running.scripting import scripted
from comparison.running.slots import Capacity
from comparison.running.trial import Trial

# A trial that has rested this long is waiting, and its core can go to another.
_WAITING_AFTER_SECONDS = 0.06


@dataclass(frozen=True)
class CaseRun:
    case: Case
    bench: Bench
    capacity: Capacity
    archive: Archive

    async def result(self) -> Result:
        harness = self.bench.program.harness
        default = await self._repeated(remedy=None)
        remedy = None
        offered = harness.manifest.remedies.get(self.case.probe or "")
        if offered and not default.holds:
            remedied = await self._repeated(remedy=self.case.probe)
            remedy = Remedy(what=offered.what, source=offered.source, **dict(remedied))
        return Result(harness=harness.name, case=self.case.name, remedy=remedy, **dict(default))

    async def _repeated(self, remedy: str | None) -> Evidence:
        repeat = self.bench.settings.repeat if self.case.probe else 1
        runs = await asyncio.gather(*(self._once(remedy, number) for number in range(repeat)))
        if repeat == 1:
            return runs[0]
        tally = Counter(run.holds for run in runs)
        details = [{**run.facts, "verdict": run.verdict} for run in runs]
        unsteady = {
            key for one in details for key in one if any(d.get(key) != one[key] for d in details)
        }
        repeats = Repeats(
            runs=repeat,
            yes=tally[True],
            no=tally[False],
            unknown=tally[None],
            unsteady=sorted(unsteady),
        )
        if len(tally) == 1:
            return runs[0].model_copy(update={"repeats": repeats})
        # The run that did not hold is the one whose story is wanted.
        odd = next((run for run in runs if run.holds is False), None) or next(
            run for run in runs if run.holds is None
        )
        verdict = f"varies: held {repeats.yes} of {repeat}, else {odd.verdict}"
        return odd.model_copy(update={"repeats": repeats, "holds": None, "verdict": verdict})

    async def _once(self, remedy: str | None, number: int) -> Evidence:
        rank = 1 if self.case.slow else 2
        async with self.capacity.cases.taken(rank):
            recording = Recording()
            for name, stimulus in self.case.trials.items():
                async with self.capacity.cores.taken(rank) as give_back:
                    trial = Trial(self.bench, recording, name, remedy)
                    waiting = asyncio.create_task(trial.rest(_WAITING_AFTER_SECONDS))
                    waiting.add_done_callback(lambda _, free=give_back: free())  # type: ignore[misc]
                    try:
                        await self._play(trial, stimulus)
                    finally:
                        waiting.cancel()
            suffix = ".remedy" * bool(remedy) + f".{number + 1}" * bool(number)
            return self._judge_and_keep(recording, suffix)

    async def _play(self, trial: Trial, stimulus: Stimulus) -> None:
        settings, engine = self.bench.settings, self.bench.engine
        scenario = settings.scenario
        # A probe needs the fake, also when it answers a check of a live scorecard.
        live = None if self.case.probe else settings.live
        trial.note(
            "trial",
            live=bool(live),
            model=settings.model,
            subtasks=scenario.subtasks,
            payment=scenario.payment.model_dump(),
            delay_seconds=scenario.delay_seconds,
            real_engine=engine.real if engine else True,
        )
        if live:
            trial.session.upstream = live.forward
        else:
            trial.session.intercept = scripted(scenario)
        # Unless a stimulus decides otherwise. A gate may ask about any tool, even an unknown one.
        stimuli.decide_with(trial, stimuli.approve)
        async with trial.opened():
            await stimulus(trial)

    def _judge_and_keep(self, recording: Recording, suffix: str) -> Evidence:
        history = recording.history
        stem = f"{self.bench.program.harness.name}/{self.case.name.replace('/', '.')}{suffix}"
        kept = self.archive.write(f"{stem}.jsonl", recording.scrubbed_lines(self.archive.scrub))
        try:
            finding = self.case.judge(history)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            # A harness can report nonsense, and that must cost only its own row.
            finding = Finding(status="error", reason=f"its history cannot be judged: {error!r}")
        is_pattern = not self.case.probe and self.case.name != SCORECARD
        return Evidence(
            **dict(finding),
            steps=story.steps(history),
            timeline=story.timeline(history) if is_pattern else [],
            spans=story.spans(history) if history.spans or self.bench.settings.otel else None,
            texts=texts.sent(history) if is_pattern and finding.status != "error" else {},
            normalised_bytes=texts.normalised_bytes(history),
            history=kept,
            log=self.archive.write_log(stem, recording.log),
        )
