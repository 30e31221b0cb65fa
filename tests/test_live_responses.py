"""`--base-url` with `--wire openai-responses`, against a second local server."""

import json
from collections import defaultdict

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
    obedient,
    recorded,
    responder,
    watched,
)
from toys.flaws import FLAWS
from toys.responses import speaking_responses

from shared.llm.conversation import Reply

FAN_OUT = "orchestrator-workers"
WAYS = {"plain": speaking_responses(streamed=False), "streamed": speaking_responses(streamed=True)}
HALF = {"type": "response.output_text.delta", "delta": "Half"}
FAILED = {"status": "failed", "error": {"code": "server_error", "message": f"Not {KEY}"}}
MASKED = "an error: Not <key>"
FAILURES = {
    "failed": (JSON, json.dumps(FAILED).encode(), MASKED),
    "mid-stream": (SSE, events(HALF, {"type": "response.failed", "response": FAILED}), MASKED),
    "error-event": (SSE, events(HALF, {"type": "error", "message": f"Not {KEY}"}), MASKED),
    "half-a-stream": (SSE, events(HALF) + b"data: [DONE]\n\n", "stream stopped before its end"),
    "another-api": (SSE, events({"choices": []}), "not with a stream of responses"),
    "split-key": (SSE, events(HALF | {"delta": KEY[:13]}, HALF | {"delta": KEY[13:]}), "withheld"),
}
FOREIGN = ["previous_response_id", "conversation"]


class Relayed:
    """One command on several toys: what the endpoint saw of each, and what was recorded."""

    def __init__(self, folder):
        self.folder, self.seen = folder, defaultdict(list)

    def watching(self, toy):
        return watched(obedient, self.seen[toy])

    def run(self, handlers, *arguments):
        arguments = (*arguments, "--wire", "openai-responses")
        self.ran = each_with_its_own(self.folder, handlers, *arguments, base_path="/v1/responses")
        return self

    def recorded(self, toy, kind):
        return recorded(next(self.folder.glob(f"out/**/{toy}")), kind)

    def rows(self, toy):
        return [row for row in self.ran.document["results"] if row["harness"] == toy]


@pytest.fixture(scope="module")
def both_patterns(tmp_path_factory):
    relayed = Relayed(tmp_path_factory.mktemp("live"))
    handlers = {way: (edits, relayed.watching(way)) for way, edits in WAYS.items()}
    handlers["wrong"] = [*WAYS["streamed"], *FLAWS["ignores-rejection"]], responder()
    return relayed.run(handlers)


@pytest.fixture(scope="module")
def fan_out(tmp_path_factory):
    relayed = Relayed(tmp_path_factory.mktemp("live"))
    usage = {"input_tokens": 9, "output_tokens": 2, "input_tokens_details": {"cached_tokens": 4}}
    handlers = {"cached": (WAYS["plain"], responder(usage=usage))}
    for way, edits in WAYS.items():
        handlers[f"cut-{way}"] = edits, responder(lambda _: Reply('{"subtasks": ["Ti', cut=True))
    for name, (headers, body, _) in FAILURES.items():
        handlers[name] = WAYS["streamed" if headers == SSE else "plain"], always(200, body, headers)
    for n, field in enumerate(FOREIGN):
        foreign = toys.Edit("model.py", '"tools": [', f'"{field}": "elsewhere", "tools": [')
        handlers[f"foreign-{n}"] = [*WAYS["plain"], foreign], relayed.watching(f"foreign-{n}")
    return relayed.run(handlers, FAN_OUT)


@pytest.mark.parametrize("way", WAYS)
def test_both_patterns_run_and_a_follow_up_is_relayed_as_it_was_sent(both_patterns, way):
    seen = both_patterns.seen[way]
    assert {row["status"] for row in both_patterns.rows(way)} == {"ok"}
    assert both_patterns.ran.result(way, FAN_OUT)["facts"]["findings_in_synthesis"] == 3
    sent = {(path, key, body["stream"], "stream_options" in body) for path, key, body in seen}
    assert sent == {("/v1/responses", f"Bearer {KEY}", way == "streamed", False)}
    inputs = [body["input"] for _, _, body in seen if body["previous_response_id"]]
    assert {tuple(item["type"] for item in each) for each in inputs} == {("function_call_output",)}
    wholes = filter(None, (e.get("whole_body") for e in both_patterns.recorded(way, "request")))
    kinds = [[item.get("type") for item in json.loads(each)["input"]] for each in wholes]
    assert kinds == [[None, "function_call", "function_call_output"]] * len(inputs)


def test_a_wrong_harness_is_caught_across_follow_ups(both_patterns):
    assert "the tool ran after a rejection" in [r["reason"] for r in both_patterns.rows("wrong")]


def test_chat_completions_is_relayed_unless_another_wire_is_asked_for(tmp_path):
    handlers = {"toy": (WAYS["plain"], watched(obedient, seen := []))}
    ran = each_with_its_own(tmp_path, handlers, FAN_OUT)
    assert ran.code == 0 and {path for path, _, _ in seen} == {"/chat/completions"}


def test_cached_tokens_are_recorded(fan_out):
    assert fan_out.rows("cached")[0]["status"] == "ok"
    assert [reply["cached_tokens"] for reply in fan_out.recorded("cached", "reply")] == [4] * 5


@pytest.mark.parametrize("way", WAYS)
def test_an_incomplete_plan_is_named_as_cut(fan_out, way):
    assert "token limit" in error_of(*fan_out.rows(f"cut-{way}"))


@pytest.mark.parametrize("failure", FAILURES)
def test_a_failure_inside_a_200_is_the_reason(fan_out, failure):
    assert FAILURES[failure][-1] in error_of(*fan_out.rows(failure))


@pytest.mark.parametrize("toy", ["foreign-0", "foreign-1"], ids=FOREIGN)
def test_history_that_judges_could_not_read_is_not_relayed(fan_out, toy):
    assert fan_out.seen[toy] == [] and fan_out.rows(toy)[0]["status"] != "ok"
    assert [bool(reply["refused"]) for reply in fan_out.recorded(toy, "reply")] == [True]
