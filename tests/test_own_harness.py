import os
import subprocess
import sys

import toys
from caches import borrowing
from support import ROOT, compare, compare_json


def test_new_writes_a_harness_that_runs_beside_its_origin(tmp_path):
    assert compare("new", "My_Agent", "--from", "langgraph", cwd=tmp_path).code == 0
    folder = tmp_path / "my_agent_harness"
    assert "--hash=sha256:" in (folder / "requirements.txt").read_text()
    env = borrowing(tmp_path / "cache", **{"langgraph": "langgraph", "my-agent": "langgraph"})
    probes = ["probe", "nested-approval", "survives-worker-failure", "--no-remedies"]
    ran = compare_json(*probes, "--only=langgraph", "--harness=my-agent", cwd=tmp_path, env=env)
    answers = {name: [] for name in ran.document["harnesses"]}
    for result in ran.document["results"]:
        answers[result["harness"]].append(result["holds"])
    assert ran.code == 0 and answers["my-agent"] == answers["langgraph"] == [True, False]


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
    edits = [
        toys.Edit("orchestrator_workers.py", "run(model, task, ", "run(model, task, n, "),
        toys.Edit("capabilities.py", "task, limit", "task, limit, more"),
    ]
    toy, env = toys.build(tmp_path, "wrong", edits), {"HARNESS_COMPARE_CACHE": str(tmp_path)}
    assert compare("install", "--harness", toy, env=env).code == 0
    command = [sys.executable, "-m", "maintenance.typecheck", toy]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True)
    # The toy has no type hints, of which mypy complains in the toy's own files.
    unmet = [
        line for line in done.stdout.splitlines() if "contract.py:" in line and "error" in line
    ]
    assert done.returncode == 1 and len(unmet) == 2, done.stdout
    assert "orchestrator_workers_fits" in unmet[0] and "in assignment" in unmet[1]


def test_pins_may_be_in_a_file_of_another_name(tmp_path):
    toy = toys.build(
        tmp_path, "toy", [toys.Edit("harness.toml", "title", "requirements = 'p'\ntitle")]
    )
    assert "it has no p." in compare("list", "--harness", toy).err
    # As PowerShell writes it. Only the install refuses that.
    (toy / "requirements.txt").rename(toy / "p").write_text("six==1.16.0", "utf-16")
    assert compare("list", "--harness", toy).code == 0
    assert "p: not UTF-8" in toys.run([toy], "orchestrator-workers", "--format", "json").out


def test_a_report_that_fits_no_event_costs_only_its_row(tmp_path):
    nonsense = toys.Edit("human_in_the_loop.py", "name, arguments)\n\n", "name, [arguments])\n\n")
    ran = toys.run([toys.build(tmp_path, "odd", [nonsense])], "--format", "json")
    assert ran.result("odd", "orchestrator-workers")["status"] == "ok"
    assert "call.arguments" in ran.result("odd", "human-in-the-loop/approve")["reason"]
