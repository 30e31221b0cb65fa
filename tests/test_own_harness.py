import shutil
import subprocess
import sys

import toys
from support import ROOT, SHIPPED, compare, compare_json, require


def test_new_writes_a_harness_that_runs_beside_its_origin(tmp_path):
    assert compare("new", "My_Agent", "--from", "langgraph", cwd=tmp_path).code == 0
    folder = tmp_path / "my_agent_harness"
    assert "--hash=sha256:" in (folder / "requirements.txt").read_text()
    probes = ["approval-survives-restart", "nested-approval", "survives-worker-failure"]
    try:
        ran = compare_json(
            "probe",
            *probes,
            "--only=langgraph",
            "--harness=my-agent",
            "--no-remedies",
            cwd=tmp_path,
        )
    finally:
        compare("uninstall", "my-agent")
    answers = {name: [] for name in ran.document["harnesses"]}
    for result in ran.document["results"]:
        answers[result["harness"]].append(result["holds"])
    assert ran.code == 0 and answers["my-agent"] == answers["langgraph"]


def test_new_never_overwrites(tmp_path):
    (folder := tmp_path / "mine_harness").mkdir()
    (folder / "model.py").write_text("precious")
    ran = compare("new", "mine", cwd=tmp_path)
    assert ran.code == 2 and "already exists" in ran.err
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]


def test_a_harness_can_import_a_package_that_has_its_folders_name(tmp_path):
    vendors = toys.Edit("model.py", None, "from acme_harness import VENDORS_OWN")
    toy, env = toys.build(tmp_path, "acme", [vendors]), {"HARNESS_COMPARE_CACHE": str(tmp_path)}
    toy = toy.rename(tmp_path / "acme_harness")
    assert compare("install", "--harness", toy, env=env).code == 0
    (site,) = tmp_path.glob("envs/acme.*/lib/*/site-packages")
    (site / "acme_harness.py").write_text("VENDORS_OWN = True")
    assert compare("--harness", toy, "--only", "acme", env=env).code == 0


def test_mypy_holds_a_harness_to_the_contract(tmp_path):
    require("vanilla")
    copy = shutil.copytree(SHIPPED["vanilla"].folder, tmp_path / "wrong_harness")
    toys.Edit("orchestrator_workers.py", "run(model: Model, ", "run(model: Model, n: int, ").apply(
        copy
    )
    toys.Edit("capabilities.py", "limit: int", "limit: int, more: int").apply(copy)
    command = [sys.executable, "-m", "maintenance.typecheck", copy]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1
    assert "orchestrator_workers_fits" in done.stdout and "in assignment" in done.stdout


def test_a_report_that_fits_no_event_costs_only_its_row(tmp_path):
    nonsense = toys.Edit("human_in_the_loop.py", "name, arguments)\n\n", "name, [arguments])\n\n")
    ran = toys.run([toys.build(tmp_path, "odd", [nonsense])], "--format", "json")
    assert ran.result("odd", "orchestrator-workers")["status"] == "ok"
    assert "call.arguments" in ran.result("odd", "human-in-the-loop/approve")["reason"]
