"""The built wheel, installed as a tool and run outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import toys
from caches import borrowing
from support import ROOT, installed
from uv import find_uv_bin

pytestmark = pytest.mark.slow
AGENT = """import json, os, payments, urllib.request
messages = [{"role": "user", "content": "Pay."}]
tools = [{"type": "function", "function": {"name": "pay"}}]
while True:
    body = json.dumps({"model": "m", "messages": messages, "tools": tools}).encode()
    answer = urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body)
    messages.append(reply := json.load(answer)["choices"][0]["message"])
    if not reply.get("tool_calls"):
        break
    call = reply["tool_calls"][0]["id"]
    messages.append({"role": "tool", "tool_call_id": call, "content": payments.pay()})
print(reply["content"])
"""


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    env = {
        **os.environ,
        "UV_TOOL_DIR": str(folder / "tools"),
        "UV_TOOL_BIN_DIR": str(folder / "bin"),
    }
    subprocess.run(
        [find_uv_bin(), "build", "--quiet", "--wheel", "-o", folder], cwd=ROOT, check=True
    )
    (wheel,) = folder.glob("*.whl")
    subprocess.run(
        [find_uv_bin(), "tool", "install", "--quiet", wheel], cwd=folder, env=env, check=True
    )

    def run(*arguments, env=None):
        command = [folder / "bin" / "harness-compare", *map(str, arguments)]
        done = subprocess.run(
            command, cwd=folder, env={**os.environ, **(env or {})}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run, folder


def test_every_command_runs(tool):
    run, folder = tool
    names = ",".join(name for name in ("vanilla", "dapr") if name in installed())
    assert "harness-compare install NAME" in run("list")
    assert "vanilla is ready" in run("install", "vanilla")
    assert "[ours]" in run("--only", names, "--otel", "--out", "run")
    assert "resumed in a new process" in run(
        "probe", "approval-survives-restart", "--only=vanilla", "--no-remedies"
    )
    assert "Overhead" in run("scorecard", "--only", "vanilla", "--repeat", 1, "--topic", "tea")
    assert "EFFECT" in run("show", "run", "vanilla", "approve")
    assert run("diff", "run", "run") == "No differences.\n"
    assert "langgraph" in run("choose", "--need", "parallel-fan-out")
    assert "--scenario" in run("serve", "--help")
    run("report", "--out", "report.html")
    assert "Span trees" in (folder / "report.html").read_text("utf-8")
    run("new", "mine")
    env = borrowing(folder / "cache", mine="vanilla")
    assert "mine" in run("orchestrator-workers", "--harness=mine_harness", "--only=mine", env=env)
    assert "had no environment" in run("uninstall", "vanilla", env=env)


def test_check_runs_with_its_witness_and_preload(tool, tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    (file := tmp_path / "agent.toml").write_text(
        f"commands.start = '{sys.executable} agent.py'\n"
        "calls = [{ tool = 'pay', effect = 'payments:pay' }]"
    )
    (tmp_path / "payments.py").write_text("def pay():\n    return 'paid'")
    assert "and 1 effect" in tool[0]("check", file, "--probe", "approval-used-once")
    preload = "harness_compare/agents/own/inside/preload.cjs"
    (shipped,) = tool[1].glob(f"tools/*/lib/*/site-packages/{preload}")
    assert shipped.read_bytes() == (ROOT / preload).read_bytes()


def test_the_fixture_leaves_a_users_own_shared_in_view(tool, tmp_path):
    (tmp_path / "lib/shared").mkdir(parents=True)
    (tmp_path / "lib/shared/__init__.py").write_text("MINE = True")
    (tmp_path / "test_mine.py").write_text(
        "def test_mine(fake_llm):\n"
        "    import harness_compare, shared\n"
        "    assert shared.MINE and harness_compare.ROOT.name == 'bundled'\n"
        "    assert fake_llm.say('Hello').requests == []"
    )
    (python,) = tool[1].glob("tools/*/bin/python")
    # Our pytest is borrowed, and comes after the wheel on the path.
    borrow = f"import sys; sys.path.append({str(Path(pytest.__file__).parents[1])!r})"
    code = f"{borrow}; import pytest; sys.exit(pytest.main(['-p', 'harness_compare']))"
    env = {**os.environ, "PYTHONPATH": "lib", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(
        [python, "-c", code], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_it_installs_one_package(tool):
    (wheel,) = tool[1].glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {
        "harness_compare"
    }
    assert not [name for name in names if "__pycache__" in name]


def test_the_dapr_components_ship(tool):
    (shipped,) = tool[1].glob("tools/*/lib/*/site-packages/harness_compare/bundled/components")

    def files(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.yaml")}

    assert files(shipped) == files(ROOT / "components") != {}


def test_a_harness_sees_none_of_our_dependencies(tool, tmp_path):
    peek = toys.Edit(
        "model.py", None, "import importlib.util\nassert not importlib.util.find_spec('typer')"
    )
    toy = toys.build(tmp_path, "toy", [peek])
    cache = {"HARNESS_COMPARE_CACHE": str(tmp_path / "cache")}
    document = json.loads(tool[0]("--harness", toy, "--only", "toy", "--format", "json", env=cache))
    assert {result["status"] for result in document["results"]} == {"ok"}
