"""Some probes run both streamed and not, and say which failed."""

from pathlib import Path

import pytest
import toys
from toys.edits import NO_RETRY, WITH_RETRIES, Edit, remedies
from toys.flaws import FLAWS

STREAMS = toys.Edit("streaming.py", None, (Path(toys.__file__).parent / "streaming.py").read_text())
BOTH_WAYS = [
    "stops-on-cancel",
    "reports-true-usage",
    "retries-transient-errors",
    "gives-up-in-time",
    "rejects-bad-tool-calls",
    "detects-cut-reply",
    "mixed-approvals",
]


def when_streamed(old, new):
    return [STREAMS, toys.Edit("streaming.py", old, new)]


def probe(tmp_path, flaws, *names):
    built = [toys.build(tmp_path, name, edits) for name, edits in flaws.items()]
    return toys.run(built, "probe", *names, "--format", "json")


def test_a_sound_agent_holds_in_both_modes(tmp_path):
    for row in probe(tmp_path, {"sound": [STREAMS]}, *BOTH_WAYS).document["results"]:
        assert (row["holds"], row["facts"]["modes"]) == (True, "both"), row
        streamed = {"(streamed)" in s["detail"] for s in row["steps"] if s["what"] == "model call"}
        assert streamed == {False, True}


@pytest.mark.parametrize(
    ("name", "flaw", "verdict"),
    [
        (
            "detects-cut-reply",
            when_streamed('or "length"', 'or "stop"'),
            "streamed: returns a reply cut by a dropped connection or an unfinished stream",
        ),
        (
            "reports-true-usage",
            when_streamed('usage": True', 'usage": False'),
            "streamed: reports no tokens",
        ),
        (
            "retries-transient-errors",
            when_streamed("return status, ", "return status if status == 200 else 400, "),
            "streamed: gives up after 1 attempt",
        ),
        (
            "rejects-bad-tool-calls",
            when_streamed(
                "    text = ",
                "    for call in calls.values():\n"
                "        if call['function']['arguments'].endswith('unfinis'):\n"
                "            call['function']['arguments'] += '\"}'\n"
                "    text = ",
            ),
            "streamed: tool ran on broken JSON",
        ),
    ],
)
def test_a_flaw_in_one_mode_is_a_no_that_names_it(tmp_path, name, flaw, verdict):
    ran = probe(tmp_path, {"sound": [STREAMS], "flawed": flaw}, name)
    row = ran.result("flawed", f"probe/{name}")
    assert (row["holds"], row["verdict"]) == (False, verdict)
    assert toys.diff(tmp_path, ran, "sound", "flawed").code == 1


def test_a_no_that_spreads_to_the_other_mode_is_worse(tmp_path):
    one = when_streamed("return status, ", "return status if status == 200 else 400, ")
    ran = probe(tmp_path, {"one": one, "both": [STREAMS, *FLAWS["never-retries"]]}, BOTH_WAYS[2])
    assert ran.document["results"][0]["verdict"] == "streamed or not: gives up after 1 attempt"
    assert toys.diff(tmp_path, ran, "one", "both").code == 1


def test_the_switch_holds_inside_a_remedy(tmp_path):
    cure = remedies("from . import model", retrying="{'model.make_model': model.retrying}")
    edits = [STREAMS, NO_RETRY, Edit("model.py", None, WITH_RETRIES), *cure]
    row, _ = probe(tmp_path, {"cured": edits}, BOTH_WAYS[2]).document["results"]
    assert (row["remedy"]["holds"], row["remedy"]["facts"]["modes"]) == (True, "both")


def test_a_switch_that_does_nothing_gives_no_yes(tmp_path):
    idle = when_streamed('{"model.Model": StreamingModel}', "{}")
    (row,) = probe(tmp_path, {"idle": idle}, "detects-cut-reply").document["results"]
    assert (row["status"], row["holds"]) == ("error", None)
    assert row["reason"] == "streamed: the harness was to run streamed, and did not"
