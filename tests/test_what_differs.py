"""Findings, `explain`, the trace and `diff` tell what differs, and nothing that was not seen."""

import json
import shlex

import pytest
from direct import compare, compare_json

from harness_compare.results import published, saved
from harness_compare.results.document import Document
from harness_compare.views.findings import findings
from harness_compare.views.probes import reproduce

YES, NO = {"holds": True, "verdict": "fine"}, {"holds": False, "verdict": "it broke"}
UNKNOWN = {"status": "error", "reason": "no answer"}
FAN_OUT, CUT, TRACE = "orchestrator-workers", "probe/detects-cut-reply", "probe/one-trace"


def run_of(rows, **infos):
    results = [{"harness": n, "case": c, **r} for n, own in rows.items() for c, r in own.items()]
    return {"schema": 1, "harnesses": {n: infos.get(n, {}) for n in rows}, "results": results}


def written(path, rows, **infos):
    path.write_text(json.dumps(run_of(rows, **infos)))
    return path


def found(rows, **infos):
    return " ".join(findings(Document.model_validate(run_of(rows, **infos))))


def repeated(yes, no, **more):
    repeats = {"runs": yes + no, "yes": yes, "no": no, "unknown": 0}
    if yes and no:
        return {"verdict": "varies", "repeats": repeats | {"unsteady": ["verdict"]}, **more}
    return {**(YES if yes else NO), "repeats": repeats, **more}


def test_the_published_results_have_a_few_findings():
    assert 5 <= len(findings(saved.load_all(None))) <= 7


def test_findings_name_all_that_tie_and_count_no_unknown():
    told = found(
        {"a": {CUT: NO, TRACE: NO}, "b": {CUT: YES, TRACE: UNKNOWN}, "c": {CUT: YES, TRACE: YES}}
    )
    assert "1 of the 3 frameworks qualified by default (c)." in told
    assert "whole” and “A run gives one connected trace”: each in 1 of the 3." in told


def test_findings_of_one_harness_of_no_probes_and_of_nothing():
    told = found({"a": {CUT: repeated(1, 1), TRACE: YES}})
    assert "a met 1 of the 2 needs tried. For 1 the answer is unknown." in told
    assert "1 answer changed between yes and no" in told
    sizes = {n: {FAN_OUT: {"facts": {"request_bytes": b}}} for n, b in {"a": 5, "b": 9}.items()}
    assert "between 5 bytes (a) and 9 bytes (b)" in found(sizes)
    assert found({"a": {CUT: UNKNOWN}}) == "Nothing was measured that can be compared."


def test_a_command_to_reproduce_keeps_a_files_text_as_arguments():
    name = "a; touch x"
    run = run_of({name: {CUT: repeated(0, 5)}}, **{name: {"arguments": "--wire $(id)"}})
    document = Document.model_validate(run)
    words = ["probe", "detects-cut-reply", "--only", name, "--no-remedies", "--repeat", "5"]
    assert reproduce(document, document.results[0]).endswith(
        shlex.join([*words, "--wire", "$(id)"])
    )


@pytest.fixture
def two(tmp_path):
    def task(size, prompt):
        facts = {"model_calls": 5, "request_bytes": size}
        return {"facts": facts, "texts": {"worker: system text": prompt, "worker: user text": "Go"}}

    card = {"facts": {"packages": 7, "request_bytes": 90, "prompt_bytes": 60}}
    rows = {
        "a": {FAN_OUT: task(100, "Be brief."), CUT: YES, TRACE: NO, "scorecard": card},
        "a+more": {FAN_OUT: task(900, "Be [red]thorough."), CUT: YES, TRACE: YES},
        "b": {"scorecard": {"facts": {"packages": 9, "request_bytes": 70, "prompt_bytes": 40}}},
        "mine": {FAN_OUT: task(5, "Help."), TRACE: NO},
    }
    remedy = {"remedy": {"of": "a", "name": "more", "what": "a hook"}, "code": {"hook.py": "y = 2"}}
    infos = {"a": {"code": {"model.py": "x = 1"}}, "a+more": remedy, "mine": {"agent": {}}}
    return ["--from", written(tmp_path / "results.json", rows, **infos)]


def test_explain_gives_only_what_differs_and_lends_a_remedy_no_figure(two):
    told = compare_json("explain", "a", "a+more", *two).document
    assert told["answers"] == {"one-trace": ["no", "yes"]}
    assert (told["cost"], told["requests"]) == ({}, {FAN_OUT: {"bytes sent": [100, 900]}})
    assert list(told["texts"][FAN_OUT]) == ["worker: system text"]
    assert list(told["code"]) == ["hook.py"]
    brief, full = (compare("explain", "a", "a+more", *two, *more).out for more in ([], ["--full"]))
    assert "not measured for a+more" in brief and "Be [red]thorough." in brief
    assert "+y = 2" in full and "+y = 2" not in brief


def test_explain_says_where_the_bytes_go(two):
    told = compare_json("explain", "a", "b", *two).document
    assert told["cost"] == {"packages installed": [7, 9]}
    assert told["requests"]["the scorecard's fan-out"]["of which prompt"] == [60, 40]


def test_an_agent_is_set_beside_a_published_framework_by_its_answers_alone(two):
    told = compare_json("explain", "mine", "langgraph", *two).document
    assert told["answers"] == {"one-trace": ["no", "yes"]}
    assert told["requests"] == {} and "a task and tools of its own" in told["requests_not_compared"]


def test_explain_needs_two_known_names():
    for names, message in {"langraph adk": "Did you mean 'langgraph'", "adk ADK": "Both"}.items():
        ran = compare("explain", *names.split())
        assert (ran.code, ran.out) == (2, "") and message in ran.err


def test_equal_traces_are_drawn_once_and_in_full_on_request(tmp_path):
    def row(peak, *workers):
        bars = [
            {"label": f"worker {n}", "start": at, "end": at + peak} for at, n in enumerate(workers)
        ]
        return {FAN_OUT: {"facts": {"peak_concurrency": peak, "worker_calls": 2}, "timeline": bars}}

    run = written(tmp_path / "run.json", {"a": row(2, 1, 2), "b": row(2, 2, 1), "c": row(1, 1, 2)})
    brief = compare("show", run).out
    assert "timeline of a, b\n" in brief and "timeline of c\n" in brief
    assert brief.count("2 at once") == 1
    assert compare("show", run, "--full").out.count("2 at once") == 2


def test_leaving_out_the_published_stories_changes_nothing_else():
    stories = {"steps": [], "spans": None}
    whole, brief = (saved.load_all(None, stories=each) for each in (True, False))
    assert any(row.steps for row in whole.results if row.probe)
    expected = [row.model_copy(update=stories) if row.probe else row for row in whole.results]
    assert list(map(vars, brief.results)) == list(map(vars, expected))


def test_what_is_published_is_written_as_it_is_read():
    for path, text in published.files("vanilla", published.read("vanilla")).items():
        assert path.read_text("utf-8") == text


BROKE_A_RULE = {"status": "violated", "reason": "it paid"}


def test_a_race_that_falls_the_other_way_fails_no_diff(tmp_path):
    ways = [repeated(2, 3), repeated(0, 5), NO]
    pairs = [(old, new) for old in ways for new in ways] + [(repeated(2, 3), repeated(5, 0))]
    pairs += [
        (repeated(2, 3, **BROKE_A_RULE), new) for new in (*ways, repeated(0, 5, **BROKE_A_RULE))
    ]
    runs = [
        written(tmp_path / f"{side}.json", {f"h{n}": {CUT: p[side]} for n, p in enumerate(pairs)})
        for side in (0, 1)
    ]
    ran = compare_json("diff", *runs)
    assert ran.code == 0 and {change["kind"] for change in ran.document["changes"]} == {"changed"}


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        (repeated(5, 0), repeated(4, 1), 1),
        (repeated(2, 3), repeated(2, 3, **BROKE_A_RULE), 1),
        (repeated(2, 3), UNKNOWN, 3),
    ],
)
def test_a_race_excuses_no_lost_yes_new_violation_or_lost_answer(tmp_path, old, new, status):
    runs = [written(tmp_path / f"{n}.json", {"a": {CUT: row}}) for n, row in enumerate((old, new))]
    assert compare("diff", *runs).code == status
