from support import compare, compare_json


def test_new_writes_a_harness_that_runs_beside_its_origin(tmp_path):
    assert compare("new", "My_Agent", "--from", "langgraph", cwd=tmp_path).code == 0
    folder = tmp_path / "my_agent_harness"
    assert "--hash=sha256:" in (folder / "requirements.txt").read_text()
    probes = ["approval-survives-restart", "nested-approval", "survives-worker-failure"]
    try:
        ran = compare_json("probe", *probes, "--only=langgraph", "--harness=my-agent", cwd=tmp_path)
    finally:
        compare("uninstall", "my-agent")
    answers = {name: [] for name in ran.document["harnesses"]}
    for result in ran.document["results"]:
        answers[result["harness"]].append((result["holds"], (result["remedy"] or {}).get("holds")))
    assert ran.code == 0 and answers["my-agent"] == answers["langgraph"]


def test_new_never_overwrites(tmp_path):
    (folder := tmp_path / "mine_harness").mkdir()
    (folder / "model.py").write_text("precious")
    ran = compare("new", "mine", cwd=tmp_path)
    assert ran.code == 2 and "already exists" in ran.err
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]
