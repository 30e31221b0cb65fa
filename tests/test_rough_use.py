"""Signals, unruly harnesses and awkward surroundings."""

import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
import toys
from support import COMMAND, compare, eventually, start, survivors

STUBBORN = """
import os, signal, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if not os.fork():
    os.setsid()
    if os.fork():
        os._exit(0)
    open(MARKER, "w").close()
    time.sleep(600)
"""


@pytest.mark.parametrize("at_import", [True, False], ids=["importing", "running"])
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_a_stopped_command_leaves_nothing_behind(tmp_path, stop, at_import):
    toy = toys.misbehaving(tmp_path, "toy", STUBBORN + "time.sleep(600)", at_import)
    (scratch := tmp_path / "tmp").mkdir()
    env = {"HARNESS_COMPARE_CACHE": str(tmp_path / "cache"), "TMPDIR": str(scratch)}
    with start("--harness", toy, "--only", "toy", "--out", tmp_path / "out", env=env) as command:
        eventually((tmp_path / "started").exists)
        assert len(survivors(tmp_path)) > 2
        command.send_signal(stop)
        _, errors = command.communicate()
    assert command.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
    assert "Traceback" not in errors
    eventually(lambda: not survivors(tmp_path) and not list(scratch.glob("harness-compare-*")))
    assert list((tmp_path / "out").iterdir()) == []
    assert toys.run([toys.build(tmp_path, "next")], "--out", tmp_path / "out").code == 0


def test_unruly_harnesses_cost_only_their_own_rows(tmp_path):
    huge = toys.Edit("model.py", '"content": request', '"content": request + " " * 17 * 2**20')
    unruly = [
        toys.misbehaving(
            tmp_path, "floods", "import sys\nfor _ in range(100): sys.stdout.write('x' * 2**20)"
        ),
        toys.misbehaving(tmp_path, "forks", STUBBORN),
        toys.misbehaving(
            tmp_path, "kills-its-host", "import os; os.kill(os.getppid(), 9); os._exit(1)"
        ),
        toys.build(tmp_path, "sends-too-much", [huge]),
        toys.build(tmp_path, "sound"),
    ]
    (scratch := tmp_path / "tmp").mkdir()
    options = ["--format", "json", "--out", tmp_path / "out"]
    ran = toys.run(unruly, "orchestrator-workers", *options, env={"TMPDIR": str(scratch)})
    rows = {row["harness"]: row for row in ran.document["results"]}
    assert [row["status"] for row in rows.values()] == ["ok", "ok", "error", "error", "ok"]
    assert "over 16 MB" in rows["sends-too-much"]["reason"]
    assert (tmp_path / "out" / rows["floods"]["log"]).stat().st_size < 300_000
    assert survivors(tmp_path) == []


def test_a_full_disk_keeps_the_earlier_run_whole(tmp_path):
    toy, out = toys.build(tmp_path, "toy"), tmp_path / "out"
    assert toys.run([toy], "--out", out).code == 0
    before = compare("show", out, "toy", "approve").out
    for limit in (200, 8000):
        # A limit on file size makes writes fail as a full disk does.
        command = start(
            *("--harness", toy, "--only", "toy", "--out", out),
            env={"HARNESS_COMPARE_CACHE": str(tmp_path / "cache"), "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda limit=limit: resource.setrlimit(
                resource.RLIMIT_FSIZE, (limit, limit)
            ),
        )
        _, errors = command.communicate()
        assert command.returncode == 3 and "File too large" in errors and "Traceback" not in errors
        assert compare("show", out, "toy", "approve").out == before
        assert len(list((out / "histories").iterdir())) == 1


def test_a_second_run_replaces_the_first_and_nothing_else(tmp_path):
    toy, out = toys.build(tmp_path, "toy"), tmp_path / "out"
    (out / "histories" / "mine").mkdir(parents=True)
    for subtasks in (2, 4):
        assert toys.run([toy], "--out", out, "--subtasks", subtasks).code == 0
    assert "4 subtasks" in compare("show", out).out
    assert len(list((out / "histories").iterdir())) == 2 and (out / "histories" / "mine").exists()


def test_spaces_accents_and_a_c_locale(tmp_path):
    (odd := tmp_path / "mes données 'privées'").mkdir()
    env = {"LC_ALL": "C", "TMPDIR": str(odd), "COLUMNS": "20"}
    ran = toys.run(
        [toys.build(odd, "toy")], "--topic", "été", "--out", odd / "out", env=env, cwd=odd
    )
    assert ran.code == 0
    ascii_only = compare(
        "show", odd / "out", "toy", "orchestrator-workers", env={"PYTHONIOENCODING": "ascii"}
    )
    assert ascii_only.code == 0 and "\\xe9t\\xe9" in ascii_only.out


def test_a_closed_pipe_is_quiet_and_the_run_is_saved(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = ["--only", "vanilla", "--out", tmp_path]
    done = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert done.returncode == 0 and b"Error" not in done.stderr
    assert compare("show", tmp_path).code == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_output_to_a_full_disk_is_an_error():
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([*COMMAND, "show", "published"], stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 3 and done.stderr == b"No space left on device.\n"
