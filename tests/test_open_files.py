"""Low limits on open files, such as macOS's default of 256."""

import resource

import pytest
import toys
from support import Ran, start

pytestmark = pytest.mark.slow
HARD = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
WIDE_FAN_OUT = ["orchestrator-workers", "--subtasks", 256]
WIDE_PROBES = ["probe", "parallel-fan-out", "concurrency-cap", "--repeat", 20, "--jobs", 64]


def run(tmp_path, arguments, hard):
    toy = toys.build(tmp_path, "toy")
    command = start(
        *(*arguments, "--harness", toy, "--only", "toy", "--format", "json"),
        env={"HARNESS_COMPARE_CACHE": str(tmp_path / "cache")},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, hard)),
    )
    out, err = command.communicate()
    return Ran(command.returncode, out, err)


@pytest.mark.parametrize("hard", [HARD, 320])
def test_the_widest_fan_out(tmp_path, hard):
    ran = run(tmp_path, WIDE_FAN_OUT, hard)
    assert ran.code == 0 and "Traceback" not in ran.err
    assert ran.result("toy", "orchestrator-workers")["facts"]["subtasks"] == 256


@pytest.mark.parametrize("hard", [HARD, 256])
def test_many_probes_at_once(tmp_path, hard):
    ran = run(tmp_path, WIDE_PROBES, hard)
    assert ran.code == 0 and "Traceback" not in ran.err
    assert [row["repeats"]["yes"] for row in ran.document["results"]] == [20, 20]


def test_a_hard_limit_that_is_too_low_is_one_message(tmp_path):
    ran = run(tmp_path, WIDE_FAN_OUT, 256)
    assert (ran.code, ran.out) == (3, "")
    assert ran.err.count("\n") == 1 and "the system allows 256" in ran.err
