"""A machine with no core to spare gives the same answers."""

import asyncio
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import psutil
import pytest
import toys
from support import ROOT, installed
from toys.edits import fan_out

from harness_compare.errors import Unmeasurable
from harness_compare.runner.deadline import Deadline

WORKS = "import time\nwhile time.process_time() < {}: pass".format
# For longer than a lull, and for less than it has queued.
BACKS_OFF = fan_out("    try:\n", "    await asyncio.sleep(0.7 * ('-003' in subtask))\n    try:\n")
HANGS = "import time; time.sleep(600)"


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux tells how long a process had to queue")
def test_time_spent_queuing_for_a_core_does_not_count(tmp_path):
    core = min(os.sched_getaffinity(0))
    crowded = f"import os; os.sched_setaffinity(0, [{core}])\n"
    chosen = [
        toys.misbehaving(tmp_path, "works", crowded + WORKS(2)),
        toys.misbehaving(tmp_path, "hangs", HANGS),
        toys.misbehaving(tmp_path, "backs-off", crowded + WORKS(0.5)),
    ]
    BACKS_OFF.apply(chosen[-1])
    with ExitStack() as spinning:
        for _ in range(2):
            command = [sys.executable, "-c", crowded + "while True: pass"]
            spinner = spinning.enter_context(subprocess.Popen(command, start_new_session=True))
            spinning.callback(spinner.kill)
        ran = toys.run(chosen, "orchestrator-workers", "--timeout", 4, "--format", "json")
    works, hangs, backs_off = (ran.result(toy.name, "orchestrator-workers") for toy in chosen)
    assert works["status"] == "ok" and "busy" in [step["what"] for step in works["steps"]]
    assert hangs["reason"] == "no result within 4 s"
    assert backs_off["facts"]["peak_concurrency"] == 3


def test_time_in_which_we_could_not_answer_does_not_count():
    async def stall():
        async with Deadline(list, noted.append).running(1):
            await asyncio.sleep(0)
            time.sleep(1)
            while not noted:
                await asyncio.sleep(0.01)

    noted = []
    asyncio.run(stall())
    assert [event.kind for event in noted] == ["starved"]


def test_a_limit_that_runs_out_while_we_hold_it_up_is_no_hang():
    async def wait():
        async with (deadline := Deadline(list, print)).running(0.01):
            with deadline.excused("it never rested"):
                await asyncio.Future()

    with pytest.raises(Unmeasurable, match="it never rested"):
        asyncio.run(wait())


def test_a_busy_machine_gives_the_same_facts(tmp_path):
    # Magentic's workers run in turn, so its result rests on telling idle from starved.
    names = ",".join(name for name in ("vanilla", "maf") if name in installed())
    command = [sys.executable, "-m", "maintenance.soak", "2", tmp_path, "--only", names]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "2 runs gave the same facts.\n", done.stderr
