import json
import re
import statistics
import subprocess
import sys
from contextlib import ExitStack

import pytest
import toys
from support import compare, compare_json
from toys.responses import speaking_responses

from harness_compare.cases.harness_files import own_code
from harness_compare.cases.scorecard import DEFINITIONS, checks, dimensions, laps, prices, source
from harness_compare.cases.scorecard.case import judge
from harness_compare.catalog import harnesses
from harness_compare.results import events, saved
from harness_compare.results.history import History
from harness_compare.results.rows import TIMINGS
from harness_compare.runner.slots import usable_cores

PREAMBLE = "Be very careful. " * 10


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scorecard")
    preamble = toys.Edit(
        "model.py", '"content": instructions', f'"content": {PREAMBLE!r} + instructions'
    )
    own = [
        toys.build(folder, "plain"),
        toys.build(folder, "wordy", [preamble]),
        toys.build(folder, "responses", speaking_responses(streamed=False)),
        *toys.build_each(folder, ["crashes-on-import", "drops-a-finding"]),
    ]
    ran = toys.run(own, "scorecard", "--repeat", 1, "--format", "json", "--out", folder / "out")
    return {row["harness"]: row for row in ran.document["results"]}, folder / "out"


def test_a_known_preamble_raises_the_overhead_by_exactly_that_much(scored):
    plain, wordy = (scored[0][name]["facts"] for name in ("plain", "wordy"))
    rise = {
        fact: wordy[fact] - plain[fact] for fact in plain if re.match("overhead_(?!over)", fact)
    }
    assert {fact: amount for fact, amount in rise.items() if amount} == {
        "overhead_bytes": 5 * len(PREAMBLE),
        "overhead_content_bytes": 5 * len(PREAMBLE),
        "overhead_prompt_bytes": 5 * len(PREAMBLE),
    }
    assert wordy["cost_usd"] > plain["cost_usd"]


def test_overhead_is_like_for_like_across_apis(scored):
    chat, responses = (scored[0][name]["facts"] for name in ("plain", "responses"))
    assert chat["request_bytes"] != responses["request_bytes"]
    assert chat["prompt_bytes"] == responses["prompt_bytes"]
    assert chat["overhead_bytes"] is not None and responses["overhead_bytes"] is None
    assert responses["overhead_prompt_bytes"] == chat["overhead_prompt_bytes"] is not None


def test_the_baseline_is_always_a_row(scored):
    facts = scored[0]["vanilla"]["facts"]
    assert (facts["model_calls"], facts["overhead_bytes"]) == (5, 0)


def test_overhead_is_over_the_baseline_of_the_same_shape(scored):
    assert scored[0]["plain"]["facts"]["overhead_over"] == "vanilla"
    assert "vanilla+delegated" not in scored[0], "no row needs it"
    published = {row.harness: row.facts for row in saved.load(saved.PUBLISHED).of_case("scorecard")}
    for facts in published.values():
        baseline = published[facts["overhead_over"]]
        assert baseline["fan_out"] == facts["fan_out"] and baseline["overhead_bytes"] == 0
        assert facts["overhead_content_bytes"] == facts["content_bytes"] - baseline["content_bytes"]


def test_every_check_has_a_definition():
    assert set(DEFINITIONS) == {name for names in checks.SCORES.values() for name in names}


def test_rows_that_cannot_run_keep_their_source_facts_and_no_others(scored):
    for name, status in (("crashes-on-import", "error"), ("drops-a-finding", "violated")):
        row = scored[0][name]
        assert row["status"] == status
        assert row["facts"]["own_lines"] > 0 and row["facts"]["prose_places"] is not None
        assert row["facts"]["request_bytes"] is row["facts"]["latency_ms"] is None


def test_measured_zero_and_not_measured_print_differently(scored):
    code = compare("show", scored[1]).out.partition("executed lines")[2].splitlines()
    shown = {line.split()[0]: line.split()[2] for line in code[1:7]}
    assert (shown["vanilla"], shown["plain"]) == ("0", "n/a")


@pytest.mark.slow
def test_lines_are_counted_in_a_namespace_package():
    ran = compare_json("scorecard", "--only", "langgraph", "--repeat", 2, "--topic", "tides")
    row = ran.result("langgraph", "scorecard")
    assert row["facts"]["executed_lines"] > 0
    assert 0 < row["facts"]["packages"] < len(ran.document["harnesses"]["langgraph"]["packages"])
    low, high = row["spread"]["peak_rss_mb"]
    assert 0 < low <= row["facts"]["peak_rss_mb"] <= high
    recovery = ran.document["harnesses"]["langgraph"]["checks"]["recovery"]
    assert (recovery["retries"]["by"], recovery["timeouts"]["by"]) == ("probe", "declared")


def test_code_moved_into_a_helper_still_counts(tmp_path):
    edits = [
        toys.Edit("model.py", None, "from .helper import X"),
        toys.Edit("helper.py", None, "X = 1"),
    ]
    plain, split = toys.build(tmp_path, "plain"), toys.build(tmp_path, "split", edits)
    before, after = (source.code_lines(own_code(harnesses.load(toy))) for toy in (plain, split))
    assert after == before + 2


def test_a_remedy_is_not_given_the_plain_forms_lines_for_a_pattern():
    count, plain = dimensions.FROM_HARNESS["fan_out_lines"], harnesses.discover()["vanilla"]
    assert count(plain) > 0
    with pytest.raises(dimensions.NotMeasured, match="not split by pattern"):
        count(plain.with_remedy("delegated"))


def test_prose_places_are_the_harnesss_own_words():
    code = (
        'STORY = "A veteran."\n'
        'Agent(role="Lead", goal=prompts.WORKER, backstory=STORY, name="not steering")\n'
        'Agent(instructions=f"{prompts.CLERK} Be brief.", description=state["text"])\n'
        'message = {"role": "system", "description": "Looks things up."}\n'
    )
    assert source.prose_places({"agent.py": code}) == 4


def test_a_busy_machine_is_noticed():
    spin = [sys.executable, "-c", "print(flush=True)\nwhile True: pass"]
    with ExitStack() as spinning:
        for _ in range(3 * usable_cores()):
            spinner = subprocess.Popen(spin, stdout=subprocess.PIPE, start_new_session=True)
            spinning.enter_context(spinner)
            spinning.callback(spinner.kill)
            spinner.stdout.readline()
        assert statistics.median(laps.slowdown() for _ in range(5)) >= dimensions.BUSY_FROM


@pytest.mark.parametrize("slowdown", [1, dimensions.BUSY_FROM])
def test_a_busy_machine_gives_no_timings(scored, slowdown):
    lines = (scored[1] / scored[0]["vanilla"]["history"]).read_text("utf-8").splitlines()
    history = History(map(events.from_json, lines))
    (memory,) = history.of(events.Memory)
    memory.slowdown = slowdown
    found = judge(prices.DEFAULT_MODEL, history)
    busy = {fact for fact, why in found.unmeasured.items() if "busy" in why}
    assert busy == (set(TIMINGS) if slowdown > 1 else set())
    assert {fact for fact in TIMINGS if found.facts[fact] is None} == busy
    assert found.facts["model_calls"] == 5


@pytest.mark.parametrize("change", [{"subtasks": 100}, {"price_as": "gpt-4o"}])
def test_a_report_refuses_figures_that_do_not_compare(scored, tmp_path, change):
    document = json.loads((scored[1] / "results.json").read_text())
    document["settings"] |= change
    (tmp_path / "results.json").write_text(json.dumps(document))
    ran = compare("report", scored[1], tmp_path, "--out", tmp_path / "page.html")
    assert ran.code == 2 and f"different {min(change)}" in ran.err


def test_a_report_leaves_out_the_timings_of_another_machine(tmp_path):
    for cores, name in ((1, "one"), (64, "other")):
        row = {"harness": name, "case": "scorecard", "facts": {"import_ms": 777_000 + cores}}
        document = {
            "schema": 1,
            "machine": {"cores": cores},
            "harnesses": {name: {}},
            "results": [row],
        }
        (tmp_path / f"{name}.json").write_text(json.dumps(document))
    compare(
        "report", tmp_path / "one.json", tmp_path / "other.json", "--out", tmp_path / "page.html"
    )
    page = (tmp_path / "page.html").read_text()
    assert "777,064" in page and "777,001" not in page and "timed on another machine" in page
