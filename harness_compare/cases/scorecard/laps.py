"""The runs behind a scorecard row: timed laps in fresh interpreters, then a count of lines."""

import asyncio
import hashlib
import itertools
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil

from harness_compare.agents.activity import family
from harness_compare.cases import conformance
from harness_compare.cases.kit import Finding, History, Trial, events
from harness_compare.cases.orchestrator_workers import case as fan_out
from harness_compare.runner.slots import usable_cores
from shared import prompts

LINES = "lines"
_MEMORY_SAMPLE_SECONDS = 0.05
_WORK, _WORK_SECONDS = bytes(2**20), 0.03


def tasks(trial: Trial) -> list[str]:
    scenario = trial.settings.scenario
    return [prompts.research_task(topic, scenario.subtasks) for topic in scenario.topics]


def slowdown() -> float:
    """How many times longer a little work takes on each core than if we had the core alone."""

    def work(_: int) -> float:
        began, used = time.perf_counter(), time.thread_time()
        while time.thread_time() - used < _WORK_SECONDS:
            hashlib.sha256(_WORK).digest()
        return (time.perf_counter() - began) / (time.thread_time() - used)

    # Two, for the harness and for our server. Hashing lets go of the interpreter's lock.
    with ThreadPoolExecutor(threads := min(2, usable_cores())) as pool:
        return statistics.mean(pool.map(work, range(threads)))


async def timed_laps(trial: Trial) -> None:
    peak, others = 0, set()

    def sample() -> None:
        nonlocal peak
        total = 0
        for process in family(trial.agent.pids()):
            with suppress(psutil.Error):
                total += process.memory_info().rss
                others.add(process.name())
        peak = max(peak, total)

    async def keep_sampling() -> None:
        while True:
            await asyncio.to_thread(sample)
            await asyncio.sleep(_MEMORY_SAMPLE_SECONDS)

    def between_laps() -> None:
        sample()
        slowdowns.append(slowdown())

    slowdowns = [await asyncio.to_thread(slowdown)]
    trial.blocking[events.LapEnded] = lambda: asyncio.to_thread(between_laps)
    warm_up = tasks(trial)[:1]
    laps = len(tasks(trial)) + 1
    trial.allow(trial.settings.deadline * laps)
    process = await trial.ask("laps", plain=True, tasks=warm_up + tasks(trial))
    sampling = asyncio.create_task(keep_sampling())
    try:
        await trial.finish(process)
    finally:
        sampling.cancel()
    trial.note(
        events.Memory(
            peak_bytes=peak,
            programs=sorted(others),
            slowdown=round(statistics.median(slowdowns), 2),
        )
    )


async def counted_lines(trial: Trial) -> None:
    await trial.run("count_lines", task=tasks(trial)[0])


def timed_trials(history: History) -> list[History]:
    return [history.trial(each.trial) for each in history.of(events.Given) if each.trial != LINES]


def _as_fan_out(trial: History, start: events.LapStarted, end: events.LapEnded | None) -> History:
    launched = events.Launched(**dict(start), action="fan_out", arguments={"task": start.task})
    ending = [events.Finished(**dict(end))] if end else []
    return History([trial.given, launched, *trial.after(start).before(end).events, *ending])


def laps(trial: History) -> list[History]:
    """The warm-up and each lap that began, shaped as the history of a single fan-out."""
    bounds = itertools.zip_longest(trial.of(events.LapStarted), trial.of(events.LapEnded))
    return [_as_fan_out(trial, start, end) for start, end in bounds]


def every_lap(history: History) -> list[History]:
    return [lap for trial in timed_trials(history) for lap in laps(trial)[1:]]


def breach(history: History) -> Finding | None:
    """How the first lap that did not keep the pattern's contract went wrong."""
    for trial in timed_trials(history):
        for finding in map(fan_out.judge, laps(trial) or [trial]):
            if finding.status != "ok":
                return Finding(status=finding.status, reason=finding.reason)
        if cause := conformance.broke_off(trial):
            return Finding(status="error", reason=cause)
    return None
