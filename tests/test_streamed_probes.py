"""Some probes run both streamed and not, and say which failed."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import toys
from toys.edits import NO_RETRY, WITH_RETRIES, Edit, remedies
from toys.flaws import FLAWS

STREAMS = Edit("streaming.py", None, (Path(toys.__file__).parent / "streaming.py").read_text())
RETRIES, CUT = "retries-transient-errors", "detects-cut-reply"
MENDS_BROKEN_JSON = """\
    for call in calls.values():
        if call["function"]["arguments"].endswith("unfinis"):
            call["function"]["arguments"] += '"}'
"""


def when_streamed(old, new):
    return [STREAMS, Edit("streaming.py", old, new)]


# By probe: a flaw that shows only in a stream, and the verdict on it.
FLAWED = {
    RETRIES: (
        when_streamed("return status, ", "return status if status == 200 else 400, "),
        "streamed: gives up after 1 attempt",
    ),
    CUT: (
        when_streamed('or "length"', 'or "stop"'),
        "streamed: returns a reply cut by a dropped connection or an unfinished stream",
    ),
    "reports-true-usage": (
        when_streamed('usage": True', 'usage": False'),
        "streamed: reports no tokens",
    ),
    "rejects-bad-tool-calls": (
        when_streamed("    text = ", f"{MENDS_BROKEN_JSON}    text = "),
        "streamed: tool ran on broken JSON",
    ),
}
CURE = remedies("from . import model", retrying="{'model.make_model': model.retrying}")
MORE_TOYS = {
    RETRIES: {
        "flawed-in-both": [STREAMS, *FLAWS["never-retries"]],
        "cured": [STREAMS, NO_RETRY, Edit("model.py", None, WITH_RETRIES), *CURE],
    },
    CUT: {"no-switch": when_streamed('{"model.Model": StreamingModel}', "{}")},
}
OTHERS = ("stops-on-cancel", "gives-up-in-time", "mixed-approvals")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """By probe. The commands run side by side, since they mostly wait."""

    def probe(folder, more_toys, *names):
        edited = {"sound": [STREAMS], **more_toys}
        built = [toys.build(folder, name, edits) for name, edits in edited.items()]
        return toys.run(built, "probe", *names, "--format", "json")

    with ThreadPoolExecutor(3) as pool:
        started = dict.fromkeys(
            OTHERS, pool.submit(probe, tmp_path_factory.mktemp("toys"), {}, *OTHERS)
        )
        for name, (flaw, _) in FLAWED.items():
            more = {"flawed": flaw, **MORE_TOYS.get(name, {})}
            started[name] = pool.submit(probe, tmp_path_factory.mktemp("toys"), more, name)
    return {name: each.result() for name, each in started.items()}


def row_of(runs, name, toy):
    return runs[name].result(toy, f"probe/{name}")


@pytest.mark.parametrize("name", [*FLAWED, *OTHERS])
def test_a_sound_agent_holds_in_both_modes(runs, name):
    row = row_of(runs, name, "sound")
    assert (row["holds"], row["facts"]["modes"]) == (True, "both"), row
    streamed = {"(streamed)" in s["detail"] for s in row["steps"] if s["what"] == "model call"}
    assert streamed == {False, True}


@pytest.mark.parametrize("name", FLAWED)
def test_a_flaw_in_one_mode_is_a_no_that_names_it(runs, name):
    row = row_of(runs, name, "flawed")
    assert (row["holds"], row["verdict"]) == (False, FLAWED[name][1])
    assert toys.diff_status(runs[name], "sound", "flawed") == 1


def test_a_no_that_spreads_to_the_other_mode_is_worse(runs):
    row = row_of(runs, RETRIES, "flawed-in-both")
    assert row["verdict"] == "streamed or not: gives up after 1 attempt"
    assert toys.diff_status(runs[RETRIES], "flawed", "flawed-in-both") == 1


def test_the_switch_holds_inside_a_remedy(runs):
    remedy = row_of(runs, RETRIES, "cured")["remedy"]
    assert (remedy["holds"], remedy["facts"]["modes"]) == (True, "both")


def test_a_switch_that_does_nothing_gives_no_yes(runs):
    row = row_of(runs, CUT, "no-switch")
    assert (row["status"], row["holds"]) == ("error", None)
    assert row["reason"] == "streamed: the harness was to run streamed, and did not"
