"""Each probe says yes to the sound toy, no to a flawed one, and nothing if it cannot tell."""

import re
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from itertools import pairwise

import pytest
import toys
from support import PROBES, compare
from toys.verdicts import ALSO_PASSING, DECIDING, PASSING, VERDICTS, WORSENING

NEED_A_RESTART = ["approval-survives-restart", "approval-used-once", "effect-once-after-crash"]
RETRIES, REASON = "retries-transient-errors", "rejection-reason-delivered"


def probe(tmp_path, flaws, *arguments, traced=False):
    built = toys.build_each(tmp_path, flaws, traced=traced)
    return toys.run(built, "probe", *arguments, "--format", "json", "--out", tmp_path / "out")


def show(tmp_path, *arguments):
    """What `show` prints, however its lines are wrapped."""
    return " ".join(compare("show", tmp_path / "out", *arguments).out.split())


def test_every_probe_has_its_toys():
    assert set(VERDICTS) == set(PROBES) - {"approval-survives-upgrade", "returns-reasoning"}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """One command for each probe. The slow ones start first, so their waiting overlaps the rest."""
    with ThreadPoolExecutor(3) as pool:
        yield {
            name: pool.submit(
                probe,
                tmp_path_factory.mktemp("toys"),
                [PASSING.get(name, "sound"), *ALSO_PASSING.get(name, {}), *VERDICTS[name][1]],
                name,
                traced=name == "one-trace",
            )
            for name in sorted(VERDICTS, key=lambda name: not PROBES[name].slow)
        }


@pytest.mark.parametrize("name", VERDICTS)
def test_a_probe_tells_sound_from_flawed(runs, name):
    sound, flawed = VERDICTS[name]
    passing = PASSING.get(name, "sound")
    ran = runs[name].result()
    said = {
        row["harness"]: (
            row["holds"],
            f"{row['status']}: {row['reason']}" if row["reason"] else row["verdict"],
        )
        for row in ran.document["results"]
    }
    yeses = {
        toy: (True, yes) for toy, yes in {passing: sound, **ALSO_PASSING.get(name, {})}.items()
    }
    assert said == yeses | {toy: (False, no) for toy, no in flawed.items()}
    violated = any(verdict.startswith("violated") for verdict in flawed.values())
    assert ran.code == violated, "a no is a measurement, not a failure"
    assert [toy for toy in flawed if toys.diff_status(ran, passing, toy) != 1] == []


@pytest.mark.parametrize("name", VERDICTS)
def test_every_answer_has_a_few_deciding_steps(runs, name):
    for row in runs[name].result().document["results"]:
        assert 1 <= sum(step["decides"] for step in row["steps"]) <= 12, row["harness"]
        assert "rests_on" not in row


@pytest.mark.parametrize(("name", "toy"), DECIDING)
def test_the_right_steps_are_marked(runs, name, toy):
    steps = runs[name].result().result(toy, f"probe/{name}")["steps"]
    marked = [f"{s['trial']}/{s['what']} {s['detail']}" for s in steps if s["decides"]]
    assert len(marked) == len(DECIDING[name, toy]), marked
    assert all(map(fnmatchcase, marked, DECIDING[name, toy])), marked


@pytest.mark.parametrize("name", WORSENING)
def test_diff_sees_a_no_get_worse(runs, name):
    ran = runs[name].result()
    for bad, worse in pairwise(WORSENING[name]):
        assert toys.diff_status(ran, bad, worse) == 1, (bad, worse)
        assert toys.diff_status(ran, worse, bad) == 0, (bad, worse)


def test_a_global_variable_keeps_the_contract_so_only_a_kill_shows_it(tmp_path):
    assert toys.run(toys.build_each(tmp_path, ["global-variable"])).code == 0


def test_a_stimulus_that_never_lands_gives_unknown(tmp_path):
    ran = probe(tmp_path, ["hard-coded", "raises", "dies"], *VERDICTS)
    assert len(ran.document["results"]) == 3 * len(VERDICTS)
    for row in ran.document["results"]:
        assert (row["status"], row["holds"], row["verdict"]) == ("error", None, "unknown"), row
        assert row["reason"]
    assert ran.code == 3


def test_a_short_timeout_is_no_hang(tmp_path):
    (row,) = probe(tmp_path, ["sound"], RETRIES, "--timeout", 1).document["results"]
    assert (row["holds"], row["verdict"]) == (None, "unknown")


def test_a_topic_about_failure_is_no_news_of_one(tmp_path):
    (scenario := tmp_path / "scenario.toml").write_text('topics = ["heart failure"]')
    ran = probe(tmp_path, ["hides-failure"], "survives-worker-failure", "--scenario", scenario)
    assert ran.document["results"][0]["verdict"] == "failure is hidden"


def test_glue_and_inline_gates_are_unsupported_where_they_cannot_apply(tmp_path):
    ran = probe(tmp_path, ["glue-gate", "inline-gate"], *NEED_A_RESTART, "mixed-approvals", REASON)
    for row in ran.document["results"]:
        if row["harness"] == "glue-gate":
            reason = "no native tool approval: the gate is our glue"
        elif row["case"].removeprefix("probe/") in NEED_A_RESTART:
            reason = "the gate is inline: a pause ends with its process"
        else:
            assert row["holds"] is True
            continue
        assert (row["status"], row["holds"], row["reason"]) == ("unsupported", None, reason)
        assert row["source"] == "https://example.com/gate"
    assert ran.code == 0


def test_a_key_that_is_the_calls_id_pays_once(tmp_path):
    ran = probe(tmp_path, ["pays-by-id"], *NEED_A_RESTART, "mixed-approvals")
    assert [row["holds"] for row in ran.document["results"]] == [True] * 4
    assert "replay send_payment" in show(tmp_path, "pays-by-id", "effect-once-after-crash")


def test_a_kill_that_was_not_ours_is_no_answer(tmp_path):
    ran = probe(tmp_path, ["is-killed-after-restart"], "approval-survives-restart")
    (row,) = ran.document["results"]
    assert (ran.code, row["holds"]) == (3, None) and "lack of memory" in row["reason"]


def test_repeats_are_counted_and_a_flaky_harness_varies(tmp_path):
    ran = probe(tmp_path, ["sound", "flaky", "drops-reason"], REASON, "--repeat", 3)
    rows = ran.document["results"]
    assert {r["harness"]: (r["holds"], r["repeats"]["yes"]) for r in rows} == {
        "sound": (True, 3),
        "flaky": (None, 2),
        "drops-reason": (False, 0),
    }
    page = show(tmp_path)
    assert "sound: model reads the reason (in 3 of 3 runs)" in page
    assert "drops-reason: reason is dropped (in 3 of 3 runs)" in page
    assert "varies flaky: held 2 of 3, else reason is dropped" in page
    assert toys.diff_status(ran, "sound", "flaky") == 1
    assert toys.diff_status(ran, "flaky", "drops-reason") == 0, "the race fell another way"


def test_a_violation_that_does_not_come_again_says_so_and_is_no_worse_than_a_no(tmp_path):
    flaws = ["sound", "drops-reason", "once-pays-if-rejected", "ignores-rejection"]
    ran = probe(tmp_path, flaws, REASON)
    once, always = (ran.result(flaw, f"probe/{REASON}") for flaw in flaws[2:])
    assert ran.code == 1 and once["status"] == always["status"] == "violated"
    assert once["verdict"] == f"{always['verdict']}, in 1 of 2 runs: this rests on a race"
    assert [toys.diff_status(ran, old, flaws[2]) for old in flaws[:2]] == [1, 0]
    assert toys.diff_status(ran, flaws[2], "drops-reason") == 0
    assert toys.diff_status(ran, "drops-reason", flaws[3]) == 1


def test_show_tells_the_story_of_a_cell(tmp_path):
    probe(tmp_path, ["global-variable"], "approval-survives-restart")
    story = show(tmp_path, "global-variable", "approval-survives-restart")
    in_order = ["no: resume fails", "Steps", r"· \S+ s pause", r"▶ \S+ s SIGKILL"]
    in_order += [r"▶ \S+ s raise", "Request 1", "Log"]
    assert re.search(".*".join(in_order), story), story
    assert str(tmp_path) not in story
