"""The runs behind a scorecard row: timed laps in fresh interpreters, then a count of lines."""

import asyncio
import itertools
from contextlib import suppress

import psutil

from comparison.cases import contract, orchestrator_workers
from comparison.cases.case import Case
from comparison.evidence.history import History
from comparison.evidence.results import SCORECARD, Finding
from comparison.running.activity import family
from comparison.running.trial import Trial
from shared import prompts

LINES = "lines"
_MEMORY_SAMPLE_SECONDS = 0.05


def tasks(trial: Trial) -> list[str]:
    scenario = trial.settings.scenario
    return [prompts.research_task(topic, scenario.subtasks) for topic in scenario.topics]


async def timed_laps(trial: Trial) -> None:
    peak, others = 0, set()

    def sample() -> None:
        nonlocal peak
        total = 0
        for process in family(trial.pids()):
            with suppress(psutil.Error):
                total += process.memory_info().rss
                others.add(process.name())
        peak = max(peak, total)

    async def keep_sampling() -> None:
        while True:
            await asyncio.to_thread(sample)
            await asyncio.sleep(_MEMORY_SAMPLE_SECONDS)

    async def between_laps(_: object) -> None:
        sample()

    trial.handlers["lap_ended"] = between_laps
    warm_up = tasks(trial)[:1]
    trial.restart_clock(trial.settings.deadline * (len(tasks(trial)) + 1))
    process = await trial.launch("laps", plain=True, tasks=warm_up + tasks(trial))
    sampling = asyncio.create_task(keep_sampling())
    try:
        await trial.finish(process)
    finally:
        sampling.cancel()
    trial.note("memory", peak_bytes=peak, programs=sorted(others))


async def counted_lines(trial: Trial) -> None:
    manifest = trial.bench.program.harness.manifest
    # The baseline's one package is the HTTP client, which no framework's count includes either.
    own = [] if manifest.baseline else manifest.packages
    await trial.run("count_lines", task=tasks(trial)[0], distributions=own)


def timed_trials(history: History) -> list[History]:
    return [
        history.trial(given["trial"]) for given in history.of("trial") if given["trial"] != LINES
    ]


def laps(trial: History) -> list[History]:
    """Each lap after the warm-up, shaped as the history of a single fan-out."""
    launched = trial.of("launched")[0]
    bounds = zip(
        trial.of("lap_started"), trial.of("lap_ended"), launched["arguments"]["tasks"], strict=True
    )
    return [
        History(
            [
                trial.given,
                {**start, "kind": "launched", "arguments": {"task": task}},
                *trial.after(start).before(end).events,
                {**end, "kind": "finished"},
            ]
        )
        for start, end, task in itertools.islice(bounds, 1, None)
    ]


def judge(history: History) -> Finding:
    """Figures count only if every lap kept the pattern's contract."""
    for trial in timed_trials(history):
        if cause := contract.broke_off(trial):
            started = trial.of("lap_started")
            if trial.given["live"] and len(started) > len(trial.of("lap_ended")):
                lap = History([trial.given, *trial.after(started[-1]).events])
                cause = orchestrator_workers.judge(lap).reason or cause
            return Finding(status="error", reason=cause)
        for finding in map(orchestrator_workers.judge, laps(trial)):
            if finding.status != "ok":
                return Finding(status=finding.status, reason=finding.reason)
    return Finding()


def case(repeat: int) -> Case:
    trials = {f"repeat {number + 1}": timed_laps for number in range(repeat)}
    return Case(SCORECARD, {**trials, LINES: counted_lines}, judge)
