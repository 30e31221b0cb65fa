"""`--with`, `diff` and the upgrade probe."""

import json
import shutil

import direct
import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st
from support import compare, compare_json

from harness_compare.results.texts import normalise
from shared.llm import markers

pytestmark = pytest.mark.slow
WORDIER = [
    toys.Edit("model.py", '"content": instructions', '"content": "NEW RULE. " + instructions')
]


def run(tmp_path, label, flaw, *command):
    (tmp_path / label).mkdir()
    toy = toys.build(tmp_path / label, "agent", flaw)
    toys.run([toy], *command, "--out", tmp_path / label / "out", cache=tmp_path / "cache")
    return tmp_path / label / "out"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    return run(tmp_path_factory.mktemp("sound"), "old", None)


def test_changed_prompts_are_shown_and_are_no_regression(sound, tmp_path):
    ran = direct.compare("diff", sound, run(tmp_path, "new", WORDIER))
    assert ran.code == 0
    assert "+NEW RULE. You plan research." in ran.out and "request_bytes" in ran.out


def test_the_order_in_which_workers_arrive_is_no_difference(tmp_path):
    numbered = toys.Edit(
        "orchestrator_workers.py", "WORKER, subtask", "WORKER + subtask[-11], subtask"
    )
    rotated = toys.Edit("orchestrator_workers.py", "in subtasks", "in subtasks[1:] + subtasks[:1]")
    old, new = run(tmp_path, "old", [numbered]), run(tmp_path, "new", [numbered, rotated])
    assert direct.compare("diff", old, new).out == "No differences.\n"


@pytest.mark.parametrize(
    ("flaw", "command", "code", "message"),
    [
        ("ignores-rejection", [], 1, "the tool ran after a rejection"),
        ("no-claim", ["probe", "approval-used-once"], 1, "the tool ran twice"),
        ("crashes-on-import", [], 3, "NOT MEASURED"),
    ],
)
def test_the_exit_status_gates_an_upgrade(sound, tmp_path, flaw, command, code, message):
    old = run(tmp_path, "old", None, *command) if command else sound
    new = run(tmp_path, "new", flaw, *command)
    ran = direct.compare("diff", old, new, env={"COLUMNS": "200"})
    assert ran.code == code and message in ran.out
    assert direct.compare("diff", new, old).code == 0


def test_a_row_or_a_fact_that_is_gone_is_no_longer_measured(sound, tmp_path):
    for spoil in (lambda rows: rows.pop(), lambda rows: rows[0]["facts"].update(model_calls=None)):
        document = json.loads((sound / "results.json").read_text("utf-8"))
        spoil(document["results"])
        (tmp_path / "new.json").write_text(json.dumps(document))
        assert direct.compare("diff", sound, tmp_path / "new.json").code == 3


def test_with_runs_a_real_framework_on_another_version(tmp_path):
    arguments = ["probe", "approval-survives-restart", "--only", "vanilla", "--no-remedies"]
    compare(*arguments, "--out", tmp_path / "old")
    older = ["approval-survives-upgrade", "--with", "openai<3", "--out", tmp_path / "new"]
    ran = compare_json(*arguments, *older)
    assert ran.document["harnesses"]["vanilla"]["versions"]["openai"].startswith("2.")
    assert ran.result("vanilla", "probe/approval-survives-upgrade")["holds"] is True
    changes = direct.compare_json("diff", tmp_path / "old", tmp_path / "new").document["changes"]
    assert any((c["case"], c["what"]) == ("packages", "openai") for c in changes)


@pytest.fixture
def pair(tmp_path):
    """Both use six, and only the first can read what it saved on another version of it."""
    by_version = (
        "\nfrom importlib.metadata import version\n_start, _resume = start, resume\n"
        "def own(store):\n    (store / version('six')).mkdir(exist_ok=True)\n"
        "    return store / version('six')\n"
        "async def start(model, task, store):\n    return await _start(model, task, own(store))\n"
        "async def resume(model, store, d):\n    return await _resume(model, own(store), d)\n"
    )
    pair = [
        toys.build(tmp_path, "steady"),
        toys.build(tmp_path, "fickle", [toys.Edit("human_in_the_loop.py", None, by_version)]),
    ]
    for toy in pair:
        (toy / "requirements.txt").write_text("six==1.16.0\n")
        shutil.copy(toy / "requirements.txt", toy / "requirements.in")
    return pair


def test_the_upgrade_probe_fails_when_the_new_version_cannot_read_the_old_state(pair, tmp_path):
    probes = ["probe", "approval-survives-restart", "--format", "json", "--out"]
    toys.run(pair, *probes, tmp_path / "old")
    ran = toys.run(pair, *probes, tmp_path / "new", "approval-survives-upgrade", "--latest")
    assert [r["holds"] for r in ran.document["results"]] == [True, False, True, True]
    assert direct.compare("diff", tmp_path / "old", tmp_path / "new").code == 1


@pytest.mark.parametrize(
    ("options", "resumed_on", "fickle_holds"),
    [
        ([], "1.16.0", False),
        (["--with", "six==1.15.0"], "1.15.0", True),
    ],
)
def test_an_upgrade_from_a_version_that_the_user_names(pair, options, resumed_on, fickle_holds):
    probe = ["probe", "approval-survives-upgrade", "--paused-on", "six<1.16", *options]
    document = toys.run(pair, *probe, "--format", "json").document
    assert [row["holds"] for row in document["results"]] == [fickle_holds, True]
    info = document["harnesses"]["steady"]
    assert (info["paused_on"], info["packages"]) == ({"six": "1.15.0"}, {"six": resumed_on})
    shown = direct.compare(
        "show", "last", env={"HARNESS_COMPARE_CACHE": str(pair[0].parent / "cache")}
    )
    assert "paused on six 1.15.0" in shown.out


@pytest.mark.parametrize("option", [["--with", "six==1.15.0"], ["--latest"]], ids=" ".join)
def test_install_builds_other_versions_ahead_of_a_run(pair, tmp_path, option):
    env = {"HARNESS_COMPARE_CACHE": str(tmp_path / "cache")}
    assert compare("install", "--harness", pair[0], *option, env=env).code == 0
    ran = toys.run(pair[:1], "orchestrator-workers", *option, "--format", "json")
    assert ran.code == 0 and "Installing" not in ran.err
    assert ran.document["harnesses"]["steady"]["packages"]["six"] != "1.16.0"


def test_a_version_that_does_not_exist_costs_its_row():
    ran = compare_json("--only", "vanilla", "--with", "openai==0.0.0.1")
    assert ran.code == 3 and "install failed" in ran.document["results"][0]["reason"]


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.uuids(), st.dates(), st.integers(1, 256)), min_size=2, max_size=2))
def test_random_tokens_make_no_difference(runs):
    texts = {
        normalise(f"On {day} run {uuid} found {markers.make('finding', number, uuid.hex)}.")
        for uuid, day, number in runs
    }
    assert texts == {"On <date> run <id> found <finding>."}
