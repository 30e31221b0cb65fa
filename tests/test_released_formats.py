"""Files that a release saved open, whole, in every later one. Never regenerate `released/`."""

import json
from pathlib import Path

import direct
import pytest
from support import compare, compare_json

RELEASED = Path(__file__).parent / "released"


def within(old, new):
    """Whether all of `old` is still in `new`, which may have gained fields."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


@pytest.mark.parametrize(
    "file", sorted(RELEASED.glob("*/*/results.json")), ids=lambda f: f.parent.name
)
def test_a_released_run_opens_whole(file):
    saved = json.loads(file.read_bytes())
    assert within(saved, direct.compare_json("show", file).document)
    for result in saved["results"]:
        assert "Request 1" in direct.compare("show", file, result["harness"], result["case"]).out


@pytest.mark.parametrize(
    "file", sorted(RELEASED.glob("*/scenario.toml")), ids=lambda f: f.parent.name
)
def test_a_released_scenario_runs(file):
    ran = compare_json("orchestrator-workers", "--only", "vanilla", "--scenario", file)
    assert ran.code == 0 and len(ran.document["settings"]["faults"]) == 2


@pytest.mark.slow
def test_a_harness_that_a_release_wrote_gives_the_same_answers():
    own = ["--harness", RELEASED / "harness-0.1.0" / "released_harness", "--only", "released"]
    try:
        patterns = compare_json(*own)
        probes = compare_json("probe", "approval-survives-restart", "detects-cut-reply", *own)
    finally:
        compare("uninstall", "released")
    assert [row["status"] for row in patterns.document["results"]] == ["ok"] * 3
    restart, cut, *remedied = probes.document["results"]
    assert probes.code == 0 and [row["holds"] for row in remedied] == [True] * 4
    assert (restart["holds"], cut["holds"], cut["remedy"]["holds"]) == (True, False, True)
