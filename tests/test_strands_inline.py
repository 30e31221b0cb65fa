import shutil

import pytest
from support import SHIPPED, compare, compare_json, require

NAME = "strands-inline"
BUILT_ON_THE_RESUMABLE_GATE = [
    "call_id",
    "capabilities",
    "graph_fan_out",
    "hardened",
    "nested_approval",
    "remedies",
]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    """The gate pattern, on a copy of the harness whose gate is `inline_approval.py`."""
    require("strands")
    scratch = tmp_path_factory.mktemp("inline")
    folder = shutil.copytree(SHIPPED["strands"].folder, scratch / "strands_inline_harness")
    (folder / "inline_approval.py").replace(folder / "human_in_the_loop.py")
    for module in BUILT_ON_THE_RESUMABLE_GATE:
        (folder / f"{module}.py").unlink()
    manifest = folder / "harness.toml"
    text = manifest.read_text().replace('name = "strands"', f'name = "{NAME}"')
    manifest.write_text(text.replace('kind = "resumable"', 'kind = "inline"'))
    yield compare_json(
        "human-in-the-loop", "--harness", folder, "--only", NAME, "--out", scratch / "run"
    )
    compare("uninstall", NAME)


@pytest.mark.parametrize(("decision", "effects"), [("approve", 1), ("reject", 0)])
def test_the_inline_gate_acts_only_on_approval(ran, decision, effects):
    result = ran.result(NAME, f"human-in-the-loop/{decision}")
    assert result["status"] == "ok", result["reason"]
    assert result["facts"]["approvals_asked"] == 1
    assert result["facts"]["effects_before_decision"] == 0
    assert result["facts"]["effects"] == effects
