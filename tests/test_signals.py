"""A command that is stopped while other programs run for it leaves none, and no half result."""

import random
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support import SHIPPED, eventually, require, require_engine, start, survivors

from harness_compare.catalog import harnesses

SHARES_NO_RUN = True
SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL]
# What to run, and a word in the command of a process that it starts.
RUNS = {
    "claude": ("orchestrator-workers", "--output-format"),
    "dapr": ("orchestrator-workers", "embedded.py"),
    "langgraph+postgres": ("human-in-the-loop", "--pgdata"),
    "pydantic-ai+temporal": ("human-in-the-loop", "start-dev"),
    "vanilla": ("assistant", "worker/main.py"),
}


@pytest.fixture
def folder():
    """Unlike `tmp_path`, it lies where the user who runs PostgreSQL can get to it."""
    with tempfile.TemporaryDirectory() as made:
        Path(made).chmod(0o711)
        yield Path(made)


def runs(word, folder):
    for process in survivors(folder):
        with suppress(psutil.Error):
            if word in " ".join(process.cmdline()):
                return True
    return False


@pytest.mark.parametrize("name", RUNS)
def test_a_signal_at_any_moment_leaves_nothing_behind(name, folder):
    require(name)
    require_engine(harnesses.find(name, SHIPPED).manifest.engines)
    (pattern, word), chance = RUNS[name], random.Random(name)
    (scenario := folder / "slow.toml").write_text("delay_seconds = 60")
    arguments = [pattern, "--only", name, "--scenario", scenario, "--out", folder / "out"]
    env = {"TMPDIR": str(folder), "HARNESS_COMPARE_ENGINE": "embedded"}
    for stop in (chance.choice(SIGNALS[:-1]), signal.SIGKILL):
        with start(*arguments, env=env) as command:
            eventually(lambda: runs(word, folder))
            time.sleep(chance.uniform(0, 3))
            command.send_signal(stop)
            _, errors = command.communicate()
        assert command.returncode == (-stop if stop == signal.SIGKILL else 128 + stop), errors
        assert "Traceback" not in errors
        eventually(lambda: not survivors(folder) and not list(folder.glob("harness-compare-*")))
        assert list((folder / "out").iterdir()) == []
