"""A reply on the Responses API reads the same, plain or streamed, and never as half of itself."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from providers import KEY, responder

from harness_compare.results.events import Response
from harness_compare.server.live import event_stream, responses_replies
from harness_compare.server.live.upstream import UpstreamFailure
from harness_compare.server.redaction import Redactor
from harness_compare.server.wires import stored_responses
from shared.contract import Usage
from shared.llm.conversation import Reply, ToolCall

quick = settings(derandomize=True, database=None, deadline=None, max_examples=100)
WORDS = st.text(max_size=6)
CALLS = st.lists(st.builds(ToolCall, WORDS, WORDS, WORDS), max_size=3).map(tuple)
REPLIES = st.builds(Reply, WORDS, CALLS, st.booleans())
NAMES = "type response item output output_index content text status error code usage call_id"
KINDS = "message function_call output_text error response.completed response.output_item.done"
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(KINDS.split()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=10,
)


def written(reply, *, streamed):
    request = {"model": "o3", "input": "Hi", "stream": streamed, "reasoning": {"summary": "auto"}}
    text = responder(lambda _: reply)("/responses", {}, json.dumps(request))[2].decode()
    data = [event.data for event in event_stream.split(text)] if streamed else [text]
    return list(map(json.loads, data))


def read(chunks, *, streamed=True):
    outcome = Response(call=1)
    responses_replies.read(chunks, outcome, streamed=streamed, ended=True)
    return outcome


@quick
@given(REPLIES, st.sampled_from(["plain", "streamed", "streamed, with no output at the end"]))
def test_what_was_written_is_read(reply, how):
    chunks = written(reply, streamed=how != "plain")
    if "no output" in how:
        chunks[-1]["response"]["output"] = []
    outcome = read(chunks, streamed=how != "plain")
    assert Reply(outcome.text, outcome.tool_calls, outcome.cut) == reply
    assert outcome.usage == Usage(1000, 100)


@quick
@given(REPLIES)
def test_a_stream_that_ends_at_any_earlier_event_is_no_reply(reply):
    chunks = written(reply, streamed=True)
    for length in range(1, len(chunks)):
        with pytest.raises(UpstreamFailure, match="stopped before its end"):
            read(chunks[:length])


@quick
@given(ANY_JSON)
def test_any_event_is_read_or_turned_down(value):
    sound = written(Reply("Hi"), streamed=True)
    for event in (value, {"type": "response.completed", "response": {"output": [value]}}):
        with suppress(ValueError, UpstreamFailure):
            assert read([event, *sound]).text == "Hi"
    for whole in (value, {"output": [value]}, {"output": [{"type": "message", "content": value}]}):
        with suppress(ValueError, UpstreamFailure):
            assert read([whole], streamed=False).tool_calls == ()


def test_reasoning_is_not_part_of_the_text():
    thought = {"type": "reasoning", "content": [{"type": "output_text", "text": "Hmm"}]}
    (whole,) = written(Reply("Hi"), streamed=False)
    assert read([{"output": [thought, *whole["output"]]}], streamed=False).text == "Hi"


@pytest.mark.parametrize(
    ("fields", "status", "said"),
    [
        ({"error": {"code": "rate_limit_exceeded", "message": "Slow down"}}, 429, "Slow down"),
        ({"error": {"code": "invalid_prompt", "message": "No"}}, 400, "No"),
        ({"status": "failed"}, 502, "status failed"),
        ({"status": "queued"}, 502, "status queued"),
        (
            {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
            400,
            "filter",
        ),
    ],
)
def test_a_failure_has_the_status_that_tells_a_client_whether_to_retry(fields, status, said):
    with pytest.raises(UpstreamFailure, match=said) as failure:
        read([{"output": [], **fields}], streamed=False)
    assert failure.value.status == status


@pytest.mark.parametrize(
    "deltas",
    [[(0, KEY[:9]), (1, "between"), (0, KEY[9:])], [(0, KEY[:9]), (1, KEY[9:])]],
    ids=["interleaved", "over two items"],
)
def test_a_key_is_found_across_deltas(deltas):
    chunks = [{"output_index": place, "delta": text} for place, text in deltas]
    assert Redactor([KEY]).finds_key_across(chunks)


def test_an_endpoint_that_repeats_or_omits_ids_does_not_fill_the_store(monkeypatch):
    monkeypatch.setattr(stored_responses, "MAX_BYTES", 200)
    stored = stored_responses.StoredResponses()
    for turn in range(20):
        stored.keep({"input": str(turn)}, {"id": "same", "output": []})
        stored.keep({"input": "lost"}, {"output": []})
    assert stored.history("same") == [{"role": "user", "content": "19"}]
