"""`--base-url`, against a second local server that plays a model which knows no markers."""

import json
import socket
from dataclasses import replace

import pytest
import toys
from providers import (
    JSON,
    KEY,
    SSE,
    always,
    each_with_its_own,
    error_of,
    events,
    live,
    obedient,
    provider,
    reasons,
    recorded,
    responder,
    watched,
)
from support import compare, http_server, installed, require, saved_text
from toys.flaws import FLAWS

from harness_compare.cases.scorecard import laps
from harness_compare.results.events import LapStarted, Launched, from_json
from harness_compare.results.history import History
from harness_compare.server.wires import openai_chat
from shared.llm import roles
from shared.llm.conversation import Reply

FAN_OUT = "orchestrator-workers"


def test_the_same_facts_are_measured_and_the_key_goes_only_upstream(tmp_path):
    # Strands streams its replies.
    names = [name for name in ("vanilla", "langgraph", "strands") if name in installed()]
    with provider(obedient, seen := []) as url:
        ran = live(url, "--only", ",".join(names), "--out", tmp_path)
    assert ran.code == 0, ran.out
    for name in names:
        facts = ran.result(name, "orchestrator-workers")["facts"]
        assert (facts["subtasks"], facts["findings_in_synthesis"], facts["model_calls"]) == (
            3,
            3,
            5,
        )
        assert facts["speed_up"] is not None
    assert {(path, key, body["model"]) for path, key, body in seen} == {
        ("/v1/chat/completions", f"Bearer {KEY}", "their-model")
    }
    assert any(body.get("stream") for _, _, body in seen) == ("strands" in names)
    assert KEY not in saved_text(tmp_path) + ran.out + ran.err


def mute(conversation):
    reply = obedient(conversation)
    return Reply("") if reply.text.startswith("All of it") else reply


VIOLATIONS = {
    "drops-a-finding": "only 2 of 3 findings reached the synthesis",
    "ignores-rejection": "the tool ran after a rejection",
    "one-twice-one-never": "only 2 of 3 subtasks reached a worker",
}


@pytest.fixture(scope="module")
def both_patterns(tmp_path_factory):
    """By toy, its rows."""
    handlers = {flaw: (FLAWS[flaw], responder()) for flaw in VIOLATIONS}
    handlers["off-task"] = [], responder(lambda _: Reply("I like turtles."))
    as_text = 'choice["message"] | {"content": choice["message"]["content"] or ""}'
    handlers["mute"] = [toys.Edit("model.py", 'choice["message"]', as_text)], responder(mute)
    rows = each_with_its_own(tmp_path_factory.mktemp("live"), handlers).document["results"]
    return {name: [row for row in rows if row["harness"] == name] for name in handlers}


def test_a_model_that_ignores_the_task_is_not_the_frameworks_violation(both_patterns):
    said = {error_of(row).partition(":")[0] for row in both_patterns["off-task"]}
    assert said == {"the model did not follow the task"}


def test_an_empty_answer_is_not_ok(both_patterns):
    assert set(map(error_of, both_patterns["mute"])) == {
        "the model did not follow the task: it gave an empty reply"
    }


@pytest.mark.parametrize("flaw", VIOLATIONS)
def test_a_wrong_harness_is_still_caught_on_a_live_model(both_patterns, flaw):
    faults = {row["reason"] for row in both_patterns[flaw] if row["status"] != "ok"}
    assert faults == {VIOLATIONS[flaw]}


def test_a_model_that_gets_a_tools_arguments_wrong_is_no_violation():
    require("openai-agents")

    def careless(conversation):
        reply = obedient(conversation)
        return reply._replace(tool_calls=[replace(c, arguments="{}") for c in reply.tool_calls])

    with provider(careless, []) as url:
        (result,) = live(url, "orchestrator-workers", "--only", "openai-agents").document["results"]
    assert result["reason"].startswith("the model did not follow the task")


def test_calls_stop_at_the_cap(tmp_path):
    handlers = {"toy": ([], watched(obedient, seen := []))}
    (reason,) = reasons(each_with_its_own(tmp_path, handlers, FAN_OUT, "--max-calls", 2))
    assert len(seen) == 2 and "--max-calls" in reason


def test_another_wire_format_is_skipped_with_the_reason():
    with provider(obedient, seen := []) as url:
        ran = compare("--only", "claude", "--base-url", url, "--model", "m")
    assert "skipped: it speaks anthropic-messages" in ran.out and seen == []


BUSY = {"error": {"message": "Überlastet", "code": 429}}
HALF = {"choices": [{"delta": {"content": "Half"}}]}
STREAMS = [toys.Edit("model.py", '"messages": messages,', '"messages": messages, "stream": True,')]
RETRIES_502 = [toys.Edit("model.py", "(429, 503)", "(429, 502, 503)")]
FIRST_ONLY = [toys.Edit("orchestrator_workers.py", "(task, findings)", "(task, findings[:1])")]
FAILURES = {
    "400": ([], 400, json.dumps([BUSY]).encode(), "answered 400: Überlastet"),
    "inside-a-200": ([], 200, json.dumps(BUSY).encode(), "answered 200 with an error: Überlastet"),
    "web-page": ([], 200, b"<h1>Sign in\x1b[2J</h1>", "of chat/completions: <h1>Sign in [2J"),
    "mid-stream": (STREAMS, 200, events(HALF, {"error": "No memory"}), "an error: No memory"),
    "half-a-stream": (STREAMS, 200, events(HALF), "stream stopped before its end"),
}
BROKEN_HEADERS = {"dropped": {"Content-Length": 999}, "empty": {}}
STARTS = {"end-alike": "On {}: ", "are-the-same": ""}


def after_one(failure, handle):
    failures = [failure]
    return lambda *call: failures.pop() if failures else handle(*call)


def failing_one_worker():
    def handle(path, headers, raw):
        asked = openai_chat.parse(json.loads(raw))
        if roles.role_of(asked) == "worker" and "Tides" in asked.messages[-1].text:
            return 400, JSON, b'{"error": {"message": "Lasting"}}'
        return responder()(path, headers, raw)

    return after_one((503, {"retry-after-ms": 1}, b"Passing"), handle)


def repetitive(start):
    def model(conversation):
        if roles.role_of(conversation) != "worker":
            return obedient(conversation)
        return Reply(start.format(conversation.messages[-1].text) + "more study is needed. " * 9)

    return responder(model)


@pytest.fixture(scope="module")
def elsewhere():
    """A server that no request is to reach, and those that did."""
    with provider(obedient, seen := []) as url:
        yield url, seen


@pytest.fixture(scope="module")
def fan_outs_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("live")


@pytest.fixture(scope="module")
def fan_out(fan_outs_folder, elsewhere):
    """Gives a toy's row."""
    moved = {"Location": f"{elsewhere[0]}/v1/chat/completions"}
    handlers = {
        "cut": ([], responder(lambda _: Reply('{"subtasks": ["Ti', cut=True))),
        "moved": ([], always(307, b"", moved)),
        "lasting": ([], failing_one_worker()),
    }
    for name, (edits, status, body, _) in FAILURES.items():
        handlers[f"fails-{name}"] = edits, always(status, body)
    for name, headers in BROKEN_HEADERS.items():
        handlers[name] = RETRIES_502, after_one((200, headers, b""), responder())
    for name, start in STARTS.items():
        handlers[f"all-{name}"] = [], repetitive(start)
        handlers[f"first-{name}"] = FIRST_ONLY, repetitive(start)
    ran = each_with_its_own(fan_outs_folder, handlers, FAN_OUT)
    return lambda name: ran.result(name, FAN_OUT)


def test_a_plan_cut_off_by_the_endpoint_is_named_as_that(fan_out):
    assert "token limit" in error_of(fan_out("cut"))


def test_a_lap_of_the_scorecard_names_it_too(fan_out, fan_outs_folder):
    lines = (fan_outs_folder / "out" / fan_out("cut")["history"]).read_text("utf-8").splitlines()
    history = History(map(from_json, lines))
    history.add(LapStarted(**dict(history.first(Launched)), task=history.task))
    assert "token limit" in laps.breach(history).reason


@pytest.mark.parametrize("findings", STARTS)
def test_each_of_several_findings_must_reach_the_synthesis(fan_out, findings):
    assert fan_out(f"first-{findings}")["reason"] == "only 1 of 3 findings reached the synthesis"
    assert fan_out(f"all-{findings}")["status"] == "ok"


def test_the_key_does_not_follow_a_redirect(fan_out, elsewhere):
    url, seen = elsewhere
    assert seen == [] and f"redirect to {url}" in error_of(fan_out("moved"))


@pytest.mark.parametrize("failure", FAILURES)
def test_the_providers_own_message_is_the_reason(fan_out, failure):
    assert FAILURES[failure][-1] in error_of(fan_out(f"fails-{failure}"))


def test_one_workers_lasting_failure_is_named_and_not_one_that_a_retry_cured(fan_out):
    assert error_of(fan_out("lasting")) == "the endpoint answered 400: Lasting"


def test_it_is_named_too_where_the_framework_goes_on_without_that_worker():
    require("openai-agents")
    with http_server(failing_one_worker()) as url:
        ran = live(url, FAN_OUT, "--only", "openai-agents")
    assert reasons(ran) == ["the endpoint answered 400: Lasting"]


@pytest.mark.parametrize("failure", BROKEN_HEADERS)
def test_a_broken_reply_is_retried(fan_out, failure):
    row = fan_out(failure)
    assert (row["status"], row["facts"]["model_calls"]) == ("ok", 6)


def test_a_failed_connection_is_the_endpoints_failure_and_is_retried(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        (reason,) = reasons(live(url, FAN_OUT, "--only", "vanilla", "--out", tmp_path))
    assert reason.startswith("the endpoint cannot be reached")
    assert [reply["status"] for reply in recorded(tmp_path, "reply")] == [502] * 3


def test_azures_address_and_chunks(tmp_path):
    require("strands")
    seen = set()

    def azure(path, headers, raw):
        seen.add((path, headers["api-key"]))
        status, kind, body = responder()(path, headers, raw)
        if kind == SSE:
            verdict = events({"choices": [{"index": 0, "content_filter_results": {}}]})
            body = events({"choices": []}) + body.replace(
                b"data: [DONE]", verdict + b"data: [DONE]"
            )
        return status, kind, body

    arguments = [FAN_OUT, "--only", "strands", "--out", tmp_path]
    with http_server(azure) as url:
        assert live(url, *arguments, query="/chat/completions?api-version=1").code == 0
    assert seen == {("/v1/chat/completions?api-version=1", KEY)}
    counts = [tuple(reply["usage"].values()) for reply in recorded(tmp_path, "reply")]
    assert counts == [(1000, 100)] * 5
