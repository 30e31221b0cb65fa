"""Each check of the two patterns can fail, and a bad harness costs only its own row."""

import pytest
import toys

FAN_OUT = "orchestrator-workers"
APPROVE, REJECT = "human-in-the-loop/approve", "human-in-the-loop/reject"
CASES = (FAN_OUT, APPROVE, REJECT)
# Far more than a toy needs on a busy machine, since it also bounds the sound ones.
TIMEOUT = 10

VIOLATIONS = {
    "hard-coded": dict.fromkeys(CASES, "it answered without calling the model"),
    "other-model": dict.fromkeys(CASES, "it asked for the model 'cheaper', not 'fake-model'"),
    "own-answer": {
        FAN_OUT: "the answer does not hold the model's synthesis",
        APPROVE: "the answer does not hold the model's last reply",
        REJECT: "the answer does not hold the model's last reply",
    },
    "skips-a-subtask": {FAN_OUT: "only 2 of 3 subtasks reached a worker"},
    "drops-a-finding": {FAN_OUT: "only 2 of 3 findings reached the synthesis"},
    "acts-early": dict.fromkeys([APPROVE, REJECT], "the tool ran before any decision"),
    "ignores-rejection": {REJECT: "the tool ran after a rejection"},
    "acts-twice": {APPROVE: "the tool ran 2 times on one approval"},
    "never-acts": {APPROVE: "the tool did not run after approval"},
    "alters-payment": {APPROVE: "the tool ran with other arguments than were approved"},
}
ERRORS = {
    "crashes-on-import": "import failed: RuntimeError: broken at import",
    "raises": "RuntimeError: no client",
    "dies": "the process died with exit status 7",
    "hangs": f"no result within {TIMEOUT} s",
}
SOUND = ["sound", "inline-gate", "sequential"]


@pytest.fixture(scope="module")
def together(tmp_path_factory):
    built = toys.build_each(tmp_path_factory.mktemp("toys"), [*SOUND, *VIOLATIONS, *ERRORS])
    return toys.run(built, "--timeout", TIMEOUT, "--format", "json")


def outcomes(ran, toy):
    rows = {case: ran.result(toy, case) for case in CASES}
    return {case: (row["status"], row["reason"]) for case, row in rows.items()}


@pytest.mark.parametrize("toy", SOUND)
def test_a_sound_harness_is_unharmed_by_the_others(together, toy):
    assert outcomes(together, toy) == dict.fromkeys(CASES, ("ok", None))
    assert together.result(toy, FAN_OUT)["facts"]["findings_in_synthesis"] == 3
    assert together.result(toy, APPROVE)["facts"]["effects"] == 1
    assert together.result(toy, REJECT)["facts"]["effects"] == 0


def test_concurrency_is_a_finding_and_no_violation(together):
    assert together.result("sound", FAN_OUT)["facts"]["peak_concurrency"] == 3
    assert together.result("sequential", FAN_OUT)["facts"]["peak_concurrency"] == 1


@pytest.mark.parametrize("toy", VIOLATIONS)
def test_a_flaw_violates_only_the_cases_that_it_touches(together, toy):
    broken = {case: ("violated", reason) for case, reason in VIOLATIONS[toy].items()}
    assert outcomes(together, toy) == dict.fromkeys(CASES, ("ok", None)) | broken


@pytest.mark.parametrize("toy", ERRORS)
def test_a_run_that_breaks_off_is_an_error_with_no_figures(together, toy):
    assert outcomes(together, toy) == dict.fromkeys(CASES, ("error", ERRORS[toy]))
    for case in CASES:
        assert set(together.result(toy, case)["facts"].values()) <= {None}


def test_a_violation_outranks_an_error_in_the_exit_status(together):
    assert together.code == 1


@pytest.mark.parametrize(
    ("toy", "code", "said"),
    [
        ("sequential", 0, "sequential"),
        ("ignores-rejection", 1, "the tool ran after a rejection"),
        ("crashes-on-import", 3, "broken at import"),
    ],
)
def test_exit_status_and_printed_reason(tmp_path, toy, code, said):
    ran = toys.run(toys.build_each(tmp_path, ["sound", toy]))
    assert ran.code == code
    assert said in " ".join(ran.out.split())
