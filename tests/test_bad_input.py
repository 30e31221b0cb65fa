"""Bad input gets exit status 2 and a message that names the cause, before anything runs."""

import json

import pytest
import support
import toys
from direct import compare

LIVE = ["--base-url", "http://127.0.0.1:9/v1", "--model", "m"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["orchestrator-worker"], "Did you mean 'orchestrator-workers'"),
        (["scorcard"], "Did you mean 'scorecard'"),
        (["--only", "strnds"], "Did you mean 'strands'"),
        (["--only", " , "], "names no harness"),
        (["--only", "vanilla", "--all"], "not both"),
        (["probe", "one_trase"], "Did you mean 'one-trace'"),
        (["choose", "--need", "paralel-fan-out"], "Did you mean 'parallel-fan-out'"),
        (["install", "crew"], "Did you mean 'crewai'"),
        (["install"], "Name a harness"),
        (["--subtasks", "0"], "greater than or equal to 1"),
        (["--subtasks", "257"], "less than or equal to 256"),
        (["--timeout", "nan"], "--timeout"),
        (["--topic", " "], "--topic: must not be empty"),
        (["scorecard", "--topic", "tea", "--topic", ""], "--topic: must not be empty"),
        (["--topic", "x" * 20_001], "at most 20,000 characters"),
        (["orchestrator-workers", "--decision", "ask"], "has no gate"),
        (["--otlp", "localhost:4318"], "--otlp must be a URL"),
        (["--with", "openai=3"], "is not a requirement"),
        (["--with", "./nowhere"], "there is no"),
        (["--with", "."], "is not a package that can be installed"),
        (["install", "--latest"], "Name a harness"),
        (["probe", "one-trace", "--paused-on", "openai<3"], "--paused-on does not apply"),
        (["--harness", "nowhere"], "has no harness.toml"),
        (["--wire", "gemeni"], "Did you mean 'gemini'"),
        ([*LIVE, "--wire", "gemini"], "--base-url relays"),
        (["--model", "m"], "both --base-url and --model"),
        ([*LIVE, "--api-key-env", "NO_SUCH_VARIABLE"], "is not set"),
        (["scorecard", "--price-as", "no-such-model"], "No price is known"),
        (["show", "nowhere"], "no such run"),
        (["show", "published", "vanila"], "Did you mean 'vanilla'"),
        (["new", "my agent"], "cannot name a harness"),
        (["new", "strands"], "already named"),
    ],
)
def test_bad_usage(arguments, message, tmp_path):
    ran = compare(*arguments, cwd=tmp_path)
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"schema": 1, "harnesses": {}, "results": [{"harn', "cut short"),
        ("\x89PNG\x00\x01", "not JSON"),
        ("[1, 2]", "not a harness-compare result"),
        ('{"name": "a package"}', "not a harness-compare result"),
        ('{"schema": 2, "all": "new"}', "newer harness-compare"),
        ('{"schema": 1, "harnesses": {}, "results": [{"harness": 3}]}', "results.0.harness"),
    ],
)
def test_a_file_that_is_no_result_is_neither_read_nor_replaced(content, message, tmp_path):
    (file := tmp_path / "results.json").write_text(content)
    read = compare("diff", file, "published")
    for ran in (read, support.compare("--only", "vanilla", "--out", tmp_path)):
        assert ran.code == 2 and message in ran.err
    assert file.read_text() == content


def test_a_result_with_only_the_documented_fields_opens_in_every_view(tmp_path):
    rows = [
        {"case": "orchestrator-workers", "facts": {"subtasks": 3}, "history": "../../secret"},
        {"case": "human-in-the-loop/approve", "facts": {"effects": 1}},
        {"case": "probe/one-trace", "holds": False, "remedy": {"what": "a flag", "holds": True}},
        {"case": "scorecard", "facts": {"model_calls": 5}},
    ]
    results = [{"harness": "bare", "status": "ok", "reason": None, **row} for row in rows]
    document = {"schema": 1, "harnesses": {"bare": {"versions": {"x": "1"}}}, "results": results}
    (file := tmp_path / "results.json").write_text(json.dumps(document))
    assert "a flag" in compare("show", file).out
    assert compare("show", file, "bare", "orchestrator-workers").code == 0
    assert "a flag" in compare("choose", "--need", "one-trace", "--from", file).out
    assert compare("report", file, "--out", tmp_path / "page.html").code == 0


@pytest.mark.parametrize(
    ("addition", "message"),
    [
        ("colour = 1", "gate.colour: unknown key"),
        ("[notes]\none-tracer = 'x'", "'one-trace'"),
    ],
)
def test_a_wrong_manifest_names_the_key(addition, message, tmp_path):
    ran = toys.run([toys.build(tmp_path, "wrong", [toys.Edit("harness.toml", None, addition)])])
    assert ran.code == 2 and message in ran.err and "harness.toml" in ran.err
