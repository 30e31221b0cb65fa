"""Bad input to `check` gets the file, the key and the cause. A file reads alike however saved."""

import json
import re
import shlex
import sys
import tomllib
from xml.etree import ElementTree

import pytest
from support import compare, compare_json, saved_text

from harness_compare.check import subject
from harness_compare.errors import BadInput

SHARES_NO_RUN = True
CLEAN_RUN_ONLY = ("--probe", "one-trace")
PYTHON = shlex.quote(sys.executable)
AGENT = """
import json, os, sys, urllib.request

def lookup_order(order_id): return "delivered"
def issue_refund(order_id): return "refunded"

schema = {"type": "object", "properties": {"order_id": {"type": "string"}}}
names = ["lookup_order", "issue_refund", "send_email"]
tools = [{"type": "function", "function": {"name": n, "parameters": schema}} for n in names]
messages = [{"role": "user", "content": "Café"}]
while True:
    body = json.dumps({"model": "mine", "messages": messages, "tools": tools}).encode()
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    reply = json.load(urllib.request.urlopen(url, body))["choices"][0]["message"]
    if not reply.get("tool_calls"):
        sys.exit(print(reply["content"]))
    (call,) = reply["tool_calls"]
    result = globals()[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
    messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]
"""
START = f'[commands]\nstart = "{PYTHON} agent.py"\n'
REFUND = START + '[[calls]]\ntool = "issue_refund"\n'


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT, "utf-8")
    return tmp_path


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name = 'x'", "commands.start: it is missing"),
        (START + 'approve = "y-e-s"', "commands.approve: 'y-e-s' is not found"),
        ('[commands]\nstart = "a \'b"', "commands.start: No closing quotation"),
        ('[commands]\nstart = "cat x | cat"', "commands.start: no shell runs it"),
        (START + 'edit = "true"', "commands.edit: must hold {arguments}"),
        (START + '[env]\nDB = "{sate}/db"', "env.DB: unknown placeholder {sate}. Did you mean"),
        ('accept = ["gives-up"]\n' + START, "accept: Unknown probe or theme 'gives-up'."),
        (REFUND + 'effect = "agent:isue_refund"', "calls.0.effect: agent defines no function"),
        (REFUND + 'effect = "POST /refunds"', "calls.0.effect: nothing sends the agent"),
        (REFUND + "arguments = { on = 2027-01-02 }", "calls.0.arguments.on: must be JSON"),
    ],
)
def test_a_bad_file_is_refused_with_its_key_and_cause(folder, text, said):
    (folder / "agent.toml").write_text(text)
    with pytest.raises(BadInput, match=re.escape(f"agent.toml: {said}")):
        subject.load([str(folder)], False, [], [], [])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (START + 'aprove = "true"', "commands.aprove: unknown key (did you mean approve?)"),
        (
            START + '[[calls]]\ntool = "refund"',
            "calls.0.tool: the agent never offered 'refund'. Did you mean 'issue_refund'?",
        ),
        (
            "[commands]\nstart = \"sh -c 'echo no key >&2; exit 4'\"",
            "commands.start: the command never called the model: exit status 4: no key",
        ),
    ],
)
def test_the_command_says_so_also_of_what_only_a_run_shows(folder, text, said):
    (folder / "agent.toml").write_text(text)
    ran = compare("check", "agent.toml", cwd=folder)
    assert (ran.code, ran.out) == (2, "")
    assert f"agent.toml: {said}" in ran.err


def test_a_file_from_windows_reads_the_same(folder):
    text = f'name = "café"\n{REFUND}effect = "agent:issue_refund"\n'
    (folder / "agent.toml").write_text(text, "utf-16", newline="\r\n")
    ran = compare_json("check", *CLEAN_RUN_ONLY, cwd=folder)
    assert (ran.code, ran.result("café", "run")["facts"]["effects"]) == (0, 1)


def test_with_no_file_it_runs_the_model_faults_and_prints_a_starter_that_runs(folder):
    secret, command = "hunter2-value", ("--", sys.executable, "agent.py")
    options = ("--env", f"TOKEN={secret}", "--out", "out", "--junit", "junit.xml")
    ran = compare("check", "--format", "json", *options, *command, cwd=folder)
    answers = {r["case"]: r["holds"] for r in ran.document["results"] if r["status"] != "skipped"}
    assert answers == {
        "run": None,
        "probe/retries-transient-errors": False,
        "probe/gives-up-in-time": True,
        "probe/detects-cut-reply": False,
        "probe/survives-context-overflow": False,
    }
    assert ran.code == 1 and secret not in ran.out
    assert sys.executable not in saved_text(folder / "out")
    assert "--call TOOL" in ran.result("agent", "probe/bounds-runaway")["reason"]
    failed = ElementTree.parse(folder / "junit.xml").findall(".//testcase[failure]")
    assert {test.get("name") for test in failed} == {c for c in answers if answers[c] is False}

    agent = ran.document["harnesses"]["agent"]["agent"]
    assert agent["tools"] == ["lookup_order", "issue_refund", "send_email"]
    # A tool that may act is called only if its effect can be counted.
    assert tomllib.loads(agent["starter"])["calls"] == [
        {"tool": "lookup_order", "arguments": {"order_id": "example"}},
        {
            "tool": "issue_refund",
            "arguments": {"order_id": "example"},
            "effect": "agent.py:issue_refund",
        },
    ]
    (folder / "agent.toml").write_text(agent["starter"])
    again = compare_json("check", *CLEAN_RUN_ONLY, cwd=folder)
    assert (again.code, again.result("agent", "run")["facts"]["effects"]) == (0, 1)


def test_junit_replaces_only_its_own_file(folder):
    probing = ("probe", "approval-used-once", "--only", "vanilla", "--junit", folder / "junit.xml")
    (folder / "junit.xml").write_text("mine")
    assert compare(*probing).code == 2 and (folder / "junit.xml").read_text() == "mine"
    (folder / "junit.xml").unlink()
    ran = compare(*probing, "--format", "json")
    suites = ElementTree.parse(folder / "junit.xml").getroot()
    assert {s.get("name"): s.get("failures") == "1" for s in suites} == {
        row["harness"]: row["holds"] is False for row in json.loads(ran.out)["results"]
    }
