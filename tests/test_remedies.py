"""A remedy is a whole configuration: it is measured, chosen and copied as one."""

import json

import pytest
import toys
from caches import borrowing
from support import compare, compare_json
from toys.edits import GATHER, IN_TURN, NO_RETRY, WITH_RETRIES, fan_out, gate, model, remedies

PARALLEL, SURVIVES, RESUMES = "parallel-fan-out", "survives-worker-failure", "resumes-fan-out"
RETRIES, CUT = "retries-transient-errors", "detects-cut-reply"
ABORTS = fan_out('return f"A worker failed: {error}"', "raise")
TWO_CURES = f"""
import json
from shared import prompts
from .model import ModelError
from .orchestrator_workers import research

async def worker(model, subtask):
    try:
        return await research(model, subtask)
    except ModelError as error:
        return f"A worker failed: {{error}}"

async def in_turn(model, task):
    subtasks = json.loads(await model.ask(prompts.PLANNER, task))["subtasks"]
    findings = {IN_TURN}
    return await model.ask(prompts.SYNTHESIZER, prompts.synthesis_request(task, findings))
"""
SERIAL = "{'orchestrator_workers.run': in_turn}"
CATCHING = "{'orchestrator_workers.research': worker}"
# A default argument is bound at import, where no replacement reaches it.
LOOKS_UP_ITS_WORKER = fan_out(GATHER, GATHER.replace("worker(", "(worker or research)("))
CURABLE = [ABORTS, LOOKS_UP_ITS_WORKER, fan_out("worker=research", "worker=None")]


def answers(ran, harness):
    return {r["case"][6:]: r["holds"] for r in ran.document["results"] if r["harness"] == harness}


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("remedies")
    built = [
        toys.build(folder, "torn", [*CURABLE, *remedies(TWO_CURES, serial=SERIAL)]),
        toys.build(
            folder, "both", [*CURABLE, *remedies(TWO_CURES, serial=SERIAL, catching=CATCHING)]
        ),
    ]
    wanted = [PARALLEL, SURVIVES, RESUMES, CUT]
    return toys.run(built, "probe", *wanted, "--format", "json", "--out", folder / "out"), folder


def chosen(folder, *needs):
    return compare_json("choose", *needs, "--from", folder / "out").document


def test_a_remedy_faces_every_probe(probed):
    ran, _ = probed
    assert ran.code == 0
    assert answers(ran, "both") == {PARALLEL: True, SURVIVES: False, RESUMES: True, CUT: True}
    assert answers(ran, "both+serial") == {
        PARALLEL: False,
        SURVIVES: True,
        RESUMES: None,
        CUT: True,
    }
    assert set(answers(ran, "both+catching").values()) == {True}


def test_where_it_replaces_nothing_the_row_is_the_plain_ones_and_says_so(probed):
    ran, folder = probed
    assert ran.result("both+serial", f"probe/{CUT}")["same_as"] == "both"
    assert ran.result("both+catching", f"probe/{RESUMES}")["same_as"] is None
    story = compare("show", folder / "out", "both+serial", CUT).out
    assert "replaces nothing" in story and "Request 1" in story


def test_another_form_gets_no_credit_for_what_only_the_plain_one_can_do(probed):
    row = probed[0].result("torn+serial", f"probe/{RESUMES}")
    assert row["status"] == "skipped" and "must list capabilities.start_fan_out" in row["reason"]
    assert chosen(probed[1], SURVIVES, RESUMES)["unknown"] == ["torn"]


def test_choose_names_one_configuration_and_adds_none_up(probed):
    answer = chosen(probed[1], PARALLEL, SURVIVES)
    assert (answer["with_remedy"], answer["excluded"]) == (["both"], ["torn"])
    assert answer["configurations"]["both"] == "both+catching"
    assert chosen(probed[1], SURVIVES)["configurations"]["torn"] == "torn+serial"


def test_the_plain_row_names_the_cheapest_that_holds(probed):
    ran, _ = probed
    costs = {n: i["remedy"]["lines"] for n, i in ran.document["harnesses"].items() if i["remedy"]}
    assert 0 < costs["both+catching"] < costs["both+serial"]
    assert ran.result("both", f"probe/{SURVIVES}")["remedy"]["harness"] == "both+catching"
    assert ran.result("both", f"probe/{PARALLEL}")["remedy"] is None


def test_the_matrix_has_a_column_a_framework_and_its_remedies_are_a_step_away(probed):
    def header(*arguments):
        page = compare("show", probed[1] / "out", *arguments, "--format", "markdown").out
        return next(line for line in page.splitlines() if line.startswith("| probe"))

    assert header() == "| probe | both | torn |"
    assert header("both") == "| probe | both | both+catching | both+serial |"


def test_diff_sees_a_remedy_stop_holding(probed, tmp_path):
    document = probed[0].document
    for row in document["results"]:
        if (row["harness"], row["case"]) == ("both+catching", f"probe/{RESUMES}"):
            row["holds"] = False
    (tmp_path / "results.json").write_text(json.dumps(document))
    assert compare("diff", probed[1] / "out", probed[1] / "out").code == 0
    assert compare("diff", probed[1] / "out", tmp_path).code == 1


def test_one_remedy_runs_anywhere_and_new_copies_it(probed, tmp_path):
    env = {"HARNESS_COMPARE_CACHE": str(probed[1] / "cache")}
    only = ["--harness", probed[1] / "both", "--only", "Both+Serial"]
    ran = compare_json("orchestrator-workers", *only, env=env)
    (row,) = ran.document["results"]
    assert (row["harness"], row["facts"]["peak_concurrency"]) == ("both+serial", 1)

    assert compare("new", "mine", "--from", "vanilla+delegated", cwd=tmp_path).code == 0
    env = borrowing(tmp_path / "cache", mine="vanilla")
    ran = compare_json("--harness", "mine", "--only", "mine", "--remedies", cwd=tmp_path, env=env)
    assert ran.code == 0 and list(ran.document["harnesses"]) == ["mine"]
    assert ran.result("mine", "orchestrator-workers")["facts"]["fan_out"] == "delegated"
    assert not ran.document["harnesses"]["mine"]["baseline"]


def test_a_remedy_that_breaks_the_contract_earns_no_yes(tmp_path):
    code = "async def broken(*_):\n    raise RuntimeError('always')"
    edits = remedies(
        code,
        raises="{'human_in_the_loop.start': broken}",
        no_resume="{'human_in_the_loop.resume': broken}",
        inline="{'human_in_the_loop.run': broken}",
    )
    toy = toys.build(tmp_path, "toy", [model('== "length"', "is None"), *edits])
    ran = toys.run([toy], "probe", CUT, PARALLEL, "bounds-runaway", "--format", "json")
    assert ran.result("toy", f"probe/{CUT}")["remedy"] is None
    for name in ("toy+raises", "toy+no-resume", "toy+inline"):
        assert True not in answers(ran, name).values()
        assert "fails human-in-the-loop/approve" in ran.result(name, f"probe/{PARALLEL}")["verdict"]


def test_a_remedy_answers_only_for_the_entry_points_that_it_replaces(tmp_path):
    # A helper that it shares with the plain form does not carry that form's answers over.
    mixed = [*CURABLE, *remedies(TWO_CURES, mixed=f"{SERIAL} | {CATCHING}")]
    code = "from .capabilities import start_fan_out\nagain = lambda *given: start_fan_out(*given)"
    narrow = remedies(code, resumes="{'capabilities.resume_fan_out': again}")
    built = [toys.build(tmp_path, "wide", mixed), toys.build(tmp_path, "narrow", narrow)]
    ran = toys.run(built, "probe", RESUMES, PARALLEL, "--format", "json")
    assert ran.result("wide+mixed", f"probe/{RESUMES}")["status"] == "skipped"
    assert (ran.code, answers(ran, "narrow+resumes")) == (0, {PARALLEL: None, RESUMES: True})


def test_runs_of_a_remedy_on_different_code_do_not_add_up(tmp_path):
    toy, runs = toys.build(tmp_path, "toy", remedies(same="{}")), []
    for probe in (PARALLEL, CUT):
        env = {"HARNESS_COMPARE_CACHE": str(tmp_path)}
        compare(
            "probe", probe, "--harness", toy, "--only=toy+same", "--out", tmp_path / probe, env=env
        )
        model(None, "ATTEMPTS = 2").apply(toy)
        runs += ["--from", tmp_path / probe]
    assert compare_json("choose", PARALLEL, CUT, *runs).document["unknown"] == ["toy"]


def test_a_misspelt_name_in_a_remedy_is_an_error(tmp_path):
    toy = toys.build(tmp_path, "toy", remedies(typo="{'model.make_modle': print}"))
    ran = toys.run([toy], "probe", PARALLEL, "--format", "json")
    assert (
        ran.code == 3
        and "model.make_modle" in ran.result("toy+typo", f"probe/{PARALLEL}")["reason"]
    )


def test_a_remedy_of_the_model_changes_every_case_and_no_other_configuration(tmp_path):
    edits = remedies(
        "from . import model", retrying="{'model.make_model': model.retrying}", vain="{}"
    )
    toy = toys.build(tmp_path, "toy", [NO_RETRY, model(None, WITH_RETRIES), *edits])
    on_import = remedies(
        "from . import model\nmodel.ATTEMPTS = 3", leaks="{'model.make_model': model.Model}"
    )
    leaky = toys.build(tmp_path, "leaky", [NO_RETRY, *on_import])
    ran = toys.run([toy, leaky], "probe", RETRIES, PARALLEL, "--format", "json")
    assert ran.result("toy", f"probe/{RETRIES}")["remedy"]["name"] == "retrying"
    assert ran.result("toy+retrying", f"probe/{PARALLEL}")["same_as"] is None
    assert answers(ran, "toy+vain") == answers(ran, "toy")
    assert [answers(ran, name)[RETRIES] for name in ("leaky", "leaky+leaks")] == [False, True]
    plain = toys.run([toy], "probe", PARALLEL, "--no-remedies", "--format", "json")
    assert list(plain.document["harnesses"]) == ["toy"]


def test_a_remedy_is_not_excluded_by_a_violation_that_it_cures(tmp_path):
    code = "from .human_in_the_loop import act, carry_out, result\n"
    code += (
        "def heeding(store, d):\n    return act(d.call) if d.approved else result(d.call.id, 'No')"
    )
    edits = remedies(code, heeds="{'human_in_the_loop.carry_out': heeding}")
    toy = toys.build(tmp_path, "toy", [gate("if not decision.approved", "if False"), *edits])
    assert (
        toys.run([toy], "probe", "mixed-approvals", PARALLEL, "--out", tmp_path / "out").code == 1
    )
    assert chosen(tmp_path, PARALLEL)["configurations"] == {"toy": "toy+heeds"}


def test_without_its_server_a_remedy_is_skipped_with_the_install_command(tmp_path):
    engine = """[[remedies.served.engines]]
        name = "acme"
        install = "get acme"
        [[remedies.served.engines.services]]
        name = "acme"
        command = ["no-such-acme-server"]
        health = "http://127.0.0.1:{port.http}/"
    """
    toy = toys.build(tmp_path, "toy", remedies(keys=engine, served="{}"))
    ran = toys.run([toy], "probe", PARALLEL, "--format", "json")
    row = ran.result("toy+served", f"probe/{PARALLEL}")
    assert (ran.code, row["status"]) == (0, "skipped") and "run `get acme`" in row["reason"]
    assert toys.run([toy], "probe", PARALLEL, "--only", "toy+served").code == 3


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("colour = 'red'", "remedies.odd: colour: unknown key"),
        ("requirements = 'none.txt'", "there is no none.txt"),
        ("name = 'other'", "no name or remedies of its own"),
    ],
)
def test_a_wrong_remedy_is_named_before_anything_runs(tmp_path, keys, said):
    ran = toys.run([toys.build(tmp_path, "toy", remedies(keys=keys, odd="{}"))], "probe")
    assert ran.code == 2 and said in ran.err


def test_an_unknown_remedy_gets_the_nearest_name():
    ran = compare("--only", "vanilla+hardend")
    assert ran.code == 2 and "Did you mean 'hardened'" in ran.err
