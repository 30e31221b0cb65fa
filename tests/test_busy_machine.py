"""A machine with no core to spare gives the same answers."""

import os
import subprocess
import sys
from contextlib import ExitStack

import psutil
import pytest
import toys
from support import ROOT, installed

WORKS = "import time\nwhile time.process_time() < 2: pass"
HANGS = "import time; time.sleep(600)"


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux tells how long a process had to queue")
def test_time_spent_queuing_for_a_core_does_not_count(tmp_path):
    core = min(os.sched_getaffinity(0))
    crowded = f"import os; os.sched_setaffinity(0, [{core}])\n"
    chosen = [
        toys.misbehaving(tmp_path, "works", crowded + WORKS),
        toys.misbehaving(tmp_path, "hangs", HANGS),
    ]
    with ExitStack() as spinning:
        for _ in range(2):
            command = [sys.executable, "-c", crowded + "while True: pass"]
            spinner = spinning.enter_context(subprocess.Popen(command, start_new_session=True))
            spinning.callback(spinner.kill)
        ran = toys.run(chosen, "orchestrator-workers", "--timeout", 4, "--format", "json")
    works, hangs = (ran.result(toy.name, "orchestrator-workers") for toy in chosen)
    assert works["status"] == "ok" and "busy" in [step["what"] for step in works["steps"]]
    assert hangs["reason"] == "no result within 4 s"


def test_a_busy_machine_gives_the_same_facts():
    # Magentic's workers run in turn, so its result rests on telling idle from starved.
    names = ",".join(name for name in ("vanilla", "langgraph", "maf") if name in installed())
    command = [sys.executable, "-m", "maintenance.soak", "2", "--only", names]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.stdout == "2 runs gave the same facts.\n", done.stderr
