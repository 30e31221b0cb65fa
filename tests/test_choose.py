import json
import re
import shlex

import pytest
from direct import compare, compare_json
from support import PROBES

from harness_compare.cases.themes import PRESETS, THEMES

NEEDS = ["--need", "parallel-fan-out", "--need", "One_Trace"]
REMEDY = {"what": "the turbo flag", "source": "https://example.com/turbo"}
ANSWERS = {
    "base": [{"holds": True}, {"holds": False, "verdict": "no spans"}],
    "able": [{"holds": True}, {"holds": True}],
    "curable": [{"holds": False, "remedy": {**REMEDY, "holds": True}}, {"holds": True}],
    "incurable": [{"holds": False, "remedy": {**REMEDY, "holds": False}}, {"holds": True}],
    "lacking": [{"status": "unsupported", "reason": "no such thing"}, {"status": "error"}],
    "broken": [{"holds": True}, {"status": "error", "reason": "it crashed"}],
    "unprobed": [{"holds": True}],
}


@pytest.fixture
def own_run(tmp_path):
    results = [
        {"harness": name, "case": f"probe/{probe}", **answer}
        for name, answers in ANSWERS.items()
        for probe, answer in zip(("parallel-fan-out", "one-trace"), answers, strict=False)
    ]
    harnesses = {name: {"baseline": name == "base"} for name in ANSWERS}
    document = {"schema": 1, "harnesses": harnesses, "results": results}
    (tmp_path / "results.json").write_text(json.dumps(document))
    return tmp_path


def test_unknown_never_counts_as_yes(own_run):
    answer = compare_json("choose", *NEEDS, "--from", own_run).document
    assert answer["qualifies"] == ["able"]
    assert answer["excluded"] == ["base", "incurable", "lacking"]
    assert answer["unknown"] == ["curable", "broken", "unprobed"]
    assert answer["no_framework_needed"] is False


def test_a_remedy_that_was_tried_on_one_probe_meets_only_that_need(own_run):
    assert compare_json("choose", *NEEDS[:2], "--from", own_run).document["with_remedy"] == [
        "curable"
    ]


def test_the_decision_record_names_remedies_and_evidence(own_run):
    record = compare("choose", *NEEDS, "--from", own_run, "--format", "markdown").out
    for expected in (
        "### Excluded",
        "the turbo flag",
        REMEDY["source"],
        "no spans",
        "no such thing",
    ):
        assert expected in record


def test_it_says_when_no_framework_is_needed(own_run):
    assert "No framework is needed" in compare("choose", *NEEDS[:2], "--from", own_run).out


def test_the_published_results_answer_with_nothing_installed(tmp_path):
    bare = {"HARNESS_COMPARE_CACHE": str(tmp_path)}
    needs = compare_json("choose", env=bare).document["needs"]
    assert set(needs) == set(PROBES) - {"approval-survives-upgrade"}
    answer = compare_json("choose", "--need", "parallel-fan-out", env=bare).document
    assert "langgraph" in answer["qualifies"] and "maf" in answer["with_remedy"]
    assert list(tmp_path.iterdir()) == []


def test_most_frameworks_have_one_configuration_that_pays_once():
    answer = compare_json("choose", "moves-money").document
    assert len({*answer["qualifies"], *answer["with_remedy"]} - {"vanilla"}) >= 8


def test_a_violation_in_any_loaded_run_excludes(own_run, tmp_path):
    def run_of_the_gate(name, **answer):
        row = {"harness": "able", "case": "human-in-the-loop/reject", **answer}
        (tmp_path / name).write_text(
            json.dumps({"schema": 1, "harnesses": {"able": {}}, "results": [row]})
        )
        return ["--from", tmp_path / name]

    bad = run_of_the_gate("bad.json", status="violated", reason="it paid")
    runs = [*bad, *run_of_the_gate("lucky.json"), "--from", own_run]
    answer = compare_json("choose", *NEEDS, *runs).document
    assert answer["qualifies"] == [] and "able" in answer["excluded"]
    assert "violated in human-in-the-loop/reject: it paid" in compare("choose", *NEEDS, *runs).out


def test_a_preset_stands_for_its_needs():
    assert not set(PRESETS) & {*PROBES, *THEMES}
    listed = compare_json("choose").document
    assert all(set(each["needs"]) <= set(listed["needs"]) for each in listed["presets"].values())
    asked = compare_json("choose", "--need", "Moves_Money", "one-trace").document["needs"]
    assert list(asked) == [*PRESETS["moves-money"].needs, "one-trace"]


def test_a_presets_need_that_the_run_lacks_is_unknown(own_run):
    answer = compare_json("choose", "many-workers", "--from", own_run).document
    assert answer["qualifies"] == [] and "able" in answer["unknown"]


def test_a_near_miss_is_one_known_miss_among_several_needs(own_run):
    answer = compare_json("choose", *NEEDS, "--from", own_run).document
    assert answer["near_misses"] == {"base": "one-trace", "incurable": "parallel-fan-out"}
    alone = compare_json("choose", *NEEDS[:2], "--from", own_run).document
    assert alone["near_misses"] == {} and alone["elsewhere"]["base"] == {"one-trace": "no"}


def test_picking_one_that_does_not_qualify_says_what_is_accepted(own_run):
    def record(name):
        return compare("choose", *NEEDS, "--from", own_run, "--pick", name, "--format", "markdown")

    opening = record("lacking").out.partition("### Needs")[0]
    assert "does not qualify: it is known to meet 0 of our 2 needs" in opening
    assert "no such thing" in opening and "**Not known for**" in opening
    sound = record("able").out
    assert "meets 2 of our 2 needs" in sound and "we accept" not in sound
    wrong = record("abel")
    assert (wrong.code, wrong.out) == (2, "") and "Did you mean 'able'?" in wrong.err
    assert "give --need" in compare("choose", "--pick", "langgraph").err


@pytest.mark.parametrize("name", ["langgraph", "langgraph+plain", "langgraph+postgres"])
def test_a_record_cites_each_link_once_and_its_command_writes_it_again(name):
    record = compare("choose", "approvals,crashes", "--pick", name, "--format", "markdown").out
    links = re.findall(r"https://[^)\s]+", record)
    assert links and len(links) == len(set(links))
    assert ("with the remedy" in record.splitlines()[0]) == (name != "langgraph+plain")
    command = shlex.split(record.splitlines()[-2].partition("compare.py")[2])
    assert compare(*command, "--format", "markdown").out == record


def test_a_record_fits_80_columns():
    for more in ([], ["--pick", "dapr"]):
        lines = compare("choose", "moves-money", *more, env={"COLUMNS": "80"}).out.splitlines()
        assert max(map(len, lines)) <= 80


def test_a_probe_from_a_later_release_needs_no_guide(tmp_path):
    row = {"harness": "able", "case": "probe/sings", "holds": True, "verdict": "in tune"}
    run = {"questions": {"sings": "it sings"}, "harnesses": {"able": {}}, "results": [row]}
    (file := tmp_path / "results.json").write_text(json.dumps({"schema": 1, **run}))
    assert "it sings" in compare("choose", "--from", file).out
    assert "in tune" in compare("choose", "sings", "--from", file, "--pick", "able").out
