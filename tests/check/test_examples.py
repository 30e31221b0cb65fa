"""The examples give what the docs say that they do."""

import json
import os
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from support import ROOT, compare, compare_json, require

pytestmark = pytest.mark.slow
SHARES_NO_RUN = True
EXAMPLES = ROOT / "examples"
SWEEP = "survives-any-crash"


def in_the_environment_of(harness):
    return {"PATH": f"{require(harness).python.parent}{os.pathsep}{os.environ['PATH']}"}


def answers(ran):
    rows = [row for row in ran.document["results"] if row["status"] != "skipped"]
    assert {row["status"] for row in rows} == {"ok"}, [row["reason"] for row in rows]
    return {
        row["case"].removeprefix("probe/"): row["holds"] for row in rows if "probe" in row["case"]
    }


def test_the_langchain_command_refunds_twice_until_it_is_fixed(tmp_path):
    folder = shutil.copytree(EXAMPLES / "langchain-command", tmp_path / "support")
    # That of deepagents has the langchain package, which langgraph's lacks.
    options = {"cwd": folder, "env": in_the_environment_of("deepagents")}
    before = compare("check", "--probe", SWEEP, "--out", "../before", **options)
    assert before.code == 1
    saved = json.loads((tmp_path / "before" / "results.json").read_text("utf-8"))
    agent = saved["harnesses"]["support"]["agent"]
    assert agent["fresh_because"] is None or "no namespaces" in agent["isolation"]
    # The README shows this output.
    shown = (ROOT / "README.md").read_text("utf-8").partition("<!-- the example's fault -->")[2]
    for line in shown.split("```")[1].splitlines()[1:]:
        assert " ".join(line.split()) in " ".join(before.out.split())
    assert "langgraph+hardened holds" in " ".join(before.out.split())

    subprocess.run(["git", "apply", "fix.patch"], cwd=folder, check=True)
    after = compare_json("check", "--probe", SWEEP, "--crash-at", 7, "--out", "../after", **options)
    (step,) = after.result("support", f"probe/{SWEEP}")["sweep"]
    assert (after.code, step["step"], step["holds"]) == (0, "end of issue_refund", True)
    assert "ran twice" in compare("diff", tmp_path / "after", tmp_path / "before").out
    assert "SIGKILL" in compare("show", tmp_path / "before", "support", SWEEP).out

    page = tmp_path / "report.html"
    assert compare("report", tmp_path / "before", "--out", page).code == 0
    columns = [
        each.partition('"')[0] for each in page.read_text().split('"col" data-harness="')[1:]
    ]
    assert columns == ["support", "langgraph"]


def test_the_agents_sdk_service_holds_on_its_default_api():
    file, env = (
        EXAMPLES / "agents-sdk-service" / "agent.toml",
        in_the_environment_of("openai-agents"),
    )
    probes = ["effect-once-after-crash", "rejection-reason-delivered"]
    ran = compare_json("check", file, "--probe", ",".join(probes), env=env)
    assert (ran.code, answers(ran)) == (0, dict.fromkeys(probes, True))
    info = ran.document["harnesses"]["support-service"]
    assert (info["wire"], info["agent"]["framework"]) == ("openai-responses", "openai-agents")


@pytest.mark.skipif(not os.environ.get("CI") and not shutil.which("node"), reason="it needs node")
def test_the_node_agent_holds_with_the_options_of_the_ci_recipe(tmp_path):
    folder = shutil.copytree(EXAMPLES / "node-prompt", tmp_path / "support")
    recipe = (EXAMPLES / "github-actions.yml").read_text("utf-8").replace("\\\n", "")
    arguments = recipe.partition("harness-compare check")[2].partition(">>")[0].split()
    ran = compare("check", *arguments, cwd=folder)
    assert ran.code == 0, ran.out
    rows = json.loads((folder / "check" / "results.json").read_text("utf-8"))["results"]
    assert sum(row["holds"] is True for row in rows) == 9
    suites = ElementTree.parse(folder / "check" / "junit.xml").getroot()
    assert (suites.get("tests"), suites.get("failures")) == (str(len(rows)), "0")
