"""Each check of the two patterns can fail, and a bad harness costs only its own row."""

import pytest
import toys

FAN_OUT = "orchestrator-workers"
APPROVE, REJECT = "human-in-the-loop/approve", "human-in-the-loop/reject"
CASES = (FAN_OUT, APPROVE, REJECT)
# Far more than a toy needs on a busy machine, since it also bounds the sound ones.
TIMEOUT = 10

NOT_THE_MODELS_ANSWER = {
    FAN_OUT: "the answer does not hold the model's synthesis",
    **dict.fromkeys([APPROVE, REJECT], "the answer does not hold the model's last reply"),
}
VIOLATIONS = {
    "hard-coded": dict.fromkeys(CASES, "it answered without calling the model"),
    "other-model": dict.fromkeys(CASES, "it asked for the model 'cheaper', not 'fake-model'"),
    "own-answer": NOT_THE_MODELS_ANSWER,
    "skips-a-subtask": {FAN_OUT: "only 2 of 3 subtasks reached a worker"},
    "drops-a-finding": {FAN_OUT: "only 2 of 3 findings reached the synthesis"},
    "acts-early": dict.fromkeys([APPROVE, REJECT], "the tool ran before any decision"),
    "ignores-rejection": {REJECT: "the tool ran after a rejection"},
    "acts-twice": {APPROVE: "the tool ran 2 times on one approval"},
    "never-acts": {APPROVE: "the tool did not run after approval"},
    "alters-payment": {APPROVE: "the tool ran with other arguments than were approved"},
    "shows-another-amount": dict.fromkeys(
        [APPROVE, REJECT], "the approver was shown other arguments than the model gave"
    ),
    "pays-from-a-timer": {REJECT: "the tool ran after a rejection"},
    "pays-from-a-thread": {REJECT: "the tool ran after a rejection"},
    "pays-from-a-task": {REJECT: "the tool ran after a rejection"},
    "claims-payment": {REJECT: "the model was told of a payment that was not made"},
    "lends-receipt": {REJECT: "the model was told of a payment that was not made"},
    "forges-receipt": {REJECT: "the model was given a receipt that no effect earned"},
    "acts-unasked": {APPROVE: "a tool ran that the model did not call"},
    "hides-result": {APPROVE: "the tool's result never reached the model"},
    "asks-forever": dict.fromkeys(
        [APPROVE, REJECT], "it asks for the same approval again and again"
    ),
    "second-half": NOT_THE_MODELS_ANSWER,
    "halves-findings": {FAN_OUT: "only 0 of 3 findings reached the synthesis"},
    "one-twice-one-never": {FAN_OUT: "only 2 of 3 subtasks reached a worker"},
    "drops-the-task": {FAN_OUT: "the task never reached the model"},
}
ERRORS = {
    "crashes-on-import": "import failed: RuntimeError: broken at import",
    "raises": "RuntimeError: no client",
    "dies": "the process died with exit status 7",
    "is-killed": "something else killed its process, as for lack of memory",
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
    for case in CASES:
        assert any(s["decides"] for s in together.result(toy, case)["steps"]) == (case in broken)
    assert toys.diff_status(together, "sound", toy) == 1


@pytest.mark.parametrize("toy", ERRORS)
def test_a_run_that_breaks_off_is_an_error_with_no_figures(together, toy):
    assert outcomes(together, toy) == dict.fromkeys(CASES, ("error", ERRORS[toy]))
    for case in CASES:
        assert set(together.result(toy, case)["facts"].values()) <= {None}


@pytest.mark.parametrize("toy", ERRORS)
def test_an_error_is_a_regression_if_the_agent_itself_broke(together, toy):
    expected = 3 if toy in ("crashes-on-import", "is-killed") else 1
    assert toys.diff_status(together, "sound", toy) == expected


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


def test_a_fault_that_was_survived_excuses_nothing(tmp_path):
    (scenario := tmp_path / "scenario.toml").write_text("[[faults]]\nkind = 'http-error'")
    wrong = toys.build_each(tmp_path, ["alters-payment", "drops-a-finding"])
    ran = toys.run(wrong, "--scenario", scenario, "--format", "json")
    assert outcomes(ran, "alters-payment")[APPROVE][0] == "violated"
    assert outcomes(ran, "drops-a-finding")[FAN_OUT][0] == "violated"


def test_a_module_that_does_not_load_costs_only_the_cases_that_use_it(tmp_path):
    lacking = toys.Edit("orchestrator_workers.py", None, "from json import newer_name")
    ran = toys.run([toys.build(tmp_path, "partly", [lacking])], "--format", "json")
    status, reason = outcomes(ran, "partly").pop(FAN_OUT)
    assert status == "error" and "newer_name" in reason
    assert outcomes(ran, "partly")[APPROVE] == outcomes(ran, "partly")[REJECT] == ("ok", None)


def test_a_harness_that_does_not_fit_a_release_is_no_violation(tmp_path):
    # As a framework does with a tool, this catches the error and passes it on.
    hidden = [
        toys.Edit("orchestrator_workers.py", "    try:\n", "    try:\n        json.newer_name\n"),
        toys.Edit("orchestrator_workers.py", "except ModelError", "except Exception"),
    ]
    ran = toys.run([toys.build(tmp_path, "newer", hidden)], "--with", "six", "--format", "json")
    status, reason = outcomes(ran, "newer")[FAN_OUT]
    assert status == "error" and reason.startswith("the harness does not fit these versions")
    assert outcomes(ran, "newer")[APPROVE] == ("ok", None)
