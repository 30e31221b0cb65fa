"""Runs commands under a stopwatch."""

import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil

from harness_compare import ROOT

PRODUCT = [sys.executable, str(ROOT / "compare.py")]


@dataclass(frozen=True)
class Cost:
    seconds: float
    own_cpu_seconds: float
    own_peak_mb: float
    """Of the process itself, without its children."""


def wall_seconds(command: Sequence[object], env: Mapping[str, str] | None = None) -> float:
    began = time.perf_counter()
    subprocess.run(list(map(str, command)), env=env, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def product(*arguments: object, exits: tuple[int, ...] = (0,), **variables: str) -> Cost:
    """One command of the product, with a stand-in engine where a harness has one."""
    env = {**os.environ, "HARNESS_COMPARE_ENGINE": "embedded", **variables}
    began, peak = time.perf_counter(), 0
    with psutil.Popen([*PRODUCT, *map(str, arguments)], env=env, stdout=subprocess.DEVNULL) as run:
        # Not reaped yet, so that its CPU time can still be read.
        while not os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            with suppress(psutil.Error):
                peak = max(peak, run.memory_info().rss)
            time.sleep(0.01)
        cost = Cost(time.perf_counter() - began, sum(run.cpu_times()[:2]), peak / 1e6)
        if run.wait() not in exits:
            sys.exit(f"{arguments} exited {run.returncode}: a failed run is not timed")
    return cost
