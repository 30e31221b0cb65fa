"""A scenario file: its tasks, its delay and its faults."""

import contextlib
import json
import urllib.error
import urllib.request

import direct
import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ROOT, compare, compare_json, start

from harness_compare.errors import BadInput
from harness_compare.scenario import Scenario
from harness_compare.toml_files import read_toml

CLEAN = 'topics = ["café"]\nsubtasks = 2\n[payment]\nrecipient = "Zoë \\"Z\\" Ltd"\namount = 7\n'


def run(tmp_path, content, *arguments, by=compare_json):
    (file := tmp_path / "scenario.toml").write_bytes(content)
    return by("--only", "vanilla", "--scenario", file, *arguments)


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    (clean := tmp_path / "clean.toml").write_text(CLEAN, "utf-8")
    windows = run(tmp_path, CLEAN.replace("\n", "\r\n").encode("utf-8-sig"))
    assert read_toml(tmp_path / "scenario.toml", Scenario) == read_toml(clean, Scenario)
    assert windows.result("vanilla", "orchestrator-workers")["facts"]["subtasks"] == 2
    steps = windows.result("vanilla", "human-in-the-loop/approve")["steps"]
    (effect,) = (step["detail"] for step in steps if step["what"] == "EFFECT")
    assert effect == 'send_payment({"recipient": "Zoë \\"Z\\" Ltd", "amount": 7})'


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"topic = 'x'", "topic: unknown key"),
        (b"subtasks = '3'", "subtasks: Input should be a valid integer"),
        (b"[payment]\namount = 1.5", "payment.amount"),
        (b"delay_seconds = nan", "delay_seconds"),
        (b"[[faults]]\nkind = 'cut-reply'\nstatus = 500", "status needs kind"),
        (b"[[faults]]\nkind = 'http-error'\non = 'worker'\nsubtask = 9", "only 3 subtasks"),
        (b"subtasks = ", "not valid TOML"),
        ("topics = ['é']".encode("cp1252"), "not UTF-8"),
        (b"#" * 1_000_001, "over 1 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_by_key_or_cause(tmp_path, content, message):
    ran = run(tmp_path, content, by=direct.compare_json)
    assert (ran.code, ran.out) == (2, "") and message in ran.err


def test_the_flaky_example_costs_retries_but_keeps_the_contract(tmp_path):
    ran = run(tmp_path, (ROOT / "examples" / "flaky-provider.toml").read_bytes())
    result = ran.result("vanilla", "orchestrator-workers")
    assert (result["status"], result["facts"]["model_calls"]) == ("ok", 6 + 3)


def test_a_delay_gives_the_speed_up(tmp_path):
    example = (ROOT / "examples" / "wide-and-slow.toml").read_bytes()
    facts = run(tmp_path, example, "orchestrator-workers").document["results"][0]["facts"]
    assert facts["peak_concurrency"] == 12
    assert 1 < facts["speed_up"] <= 12


def test_a_fault_that_ends_the_run_is_no_violation(tmp_path):
    ran = run(tmp_path, b"[[faults]]\nkind = 'cut-reply'\non = 'synthesis'", "orchestrator-workers")
    assert ran.code == 3 and "faulty reply" in ran.document["results"][0]["reason"]


def test_not_waiting_for_slow_workers_is_a_violation(tmp_path):
    hasty = toys.Edit(
        "orchestrator_workers.py",
        "    findings = await asyncio.gather(*(worker(model, each) for each in subtasks))",
        "    tasks = [asyncio.create_task(worker(model, each)) for each in subtasks]\n"
        "    await asyncio.sleep(0.2)\n"
        "    findings = [str(task.cancel()) for task in tasks]",
    )
    (scenario := tmp_path / "slow.toml").write_text("delay_seconds = 2")
    arguments = ["orchestrator-workers", "--scenario", scenario, "--format", "json"]
    ran = toys.run([toys.build(tmp_path, "hasty", [hasty])], *arguments)
    assert ran.code == 1 and "without waiting" in ran.document["results"][0]["reason"]


def test_serve_answers_any_client_with_the_scenarios_faults(tmp_path):
    (file := tmp_path / "s.toml").write_text(
        "[[faults]]\nkind='http-error'\nstatus=429\nretry_after=7"
    )
    body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hello"}]}).encode()
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with start("serve", "--scenario", file) as server:
        try:
            url = server.stdout.readline().split()[-1]
            directions = [server.stdout.readline() for _ in range(5)]
            with pytest.raises(urllib.error.HTTPError) as limited:
                client.open(f"{url}/chat/completions", body)
            reply = json.load(client.open(f"{url}/chat/completions", body))
            taken = compare("serve", "--port", url.split(":")[2].removesuffix("/v1"))
        finally:
            server.terminate()
    assert url.startswith("http://127.0.0.1:")
    assert [line.split()[0] for line in directions[:3]] == ["Anthropic", "Gemini", "Bedrock"]
    assert directions[-1] == f"export OPENAI_BASE_URL={url}\n"
    assert (limited.value.code, limited.value.headers["Retry-After"]) == (429, "7")
    assert "fake model" in reply["choices"][0]["message"]["content"]
    assert taken.code == 2 and "in use" in taken.err


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.integers(0, len(CLEAN)),
    st.integers(0, 5),
    st.binary(max_size=4) | st.text(max_size=4).map(str.encode),
)
def test_a_damaged_file_gives_a_scenario_or_a_message(tmp_path_factory, at, cut, noise):
    file = tmp_path_factory.getbasetemp() / "damaged.toml"
    file.write_bytes(CLEAN.encode()[:at] + noise + CLEAN.encode()[at + cut :])
    with contextlib.suppress(BadInput):
        assert 1 <= read_toml(file, Scenario).subtasks <= 256
