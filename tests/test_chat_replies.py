"""Providers' dialects of a Chat Completions reply all read the same."""

import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness_compare.results.events import Response
from harness_compare.server.live import chat_replies, event_stream, provider_errors
from harness_compare.server.live.upstream import UpstreamFailure
from shared.contract import Usage
from shared.llm.conversation import ToolCall

quick = settings(derandomize=True, database=None, deadline=None, max_examples=100)
COUNTS = {"prompt_tokens": 10, "completion_tokens": 5}
NAMES = "choices delta content tool_calls function name index id usage error message code"
ANY_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(NAMES.split()), inner),
    max_leaves=10,
)


def delta(**fields):
    return {"choices": [{"delta": fields}]}


def read(*chunks):
    outcome = Response(call=1)
    chat_replies.read(list(chunks), outcome, streamed=True, ended=True)
    return outcome


@quick
@given(
    arguments=st.lists(st.lists(st.text(max_size=3), min_size=1, max_size=3), min_size=1),
    index=st.sampled_from([lambda n: n, lambda n: 0, lambda n: None]),
    repeats_itself=st.booleans(),
    noise=st.sampled_from([{}, {"choices": []}, {"choices": None}, {"choices": [{"index": 0}]}]),
)
def test_tool_calls_are_put_together_however_they_are_numbered(
    arguments, index, repeats_itself, noise
):
    chunks = []
    for n, pieces in enumerate(arguments):
        for place, piece in enumerate(pieces):
            call = {"index": index(n), "function": {"arguments": piece}}
            if place == 0 or repeats_itself:
                call["id"], call["function"]["name"] = f"call{n}", "work"
            chunks += [noise, delta(tool_calls=[call])]
    assert read(*chunks).tool_calls == tuple(
        ToolCall(f"call{n}", "work", "".join(pieces)) for n, pieces in enumerate(arguments)
    )


def test_interleaved_calls_and_calls_with_neither_index_nor_id():
    def piece(name, arguments, **more):
        return delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **more}])

    mixed = piece("f", "a", index=0), piece("f", "c", index=1), piece(None, "b", index=0)
    bare = piece("f", "a"), piece(None, "b"), piece("f", "c")
    for chunks in (mixed, bare):
        assert [call.arguments for call in read(*chunks).tool_calls] == ["ab", "c"]


@pytest.mark.parametrize(
    ("counts", "usage"),
    [
        (COUNTS, Usage(10, 5)),
        ({"prompt_tokens": 10}, None),
        (COUNTS | {"completion_tokens": None}, None),
        (COUNTS | {"completion_tokens": True}, None),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        (COUNTS | {"total_tokens": 40}, None),
        (COUNTS | {"prompt_tokens_details": {"cached_tokens": 11}}, None),
        (
            COUNTS | {"total_tokens": 15, "completion_tokens_details": {"reasoning_tokens": 3}},
            Usage(10, 5),
        ),
        (
            COUNTS | {"total_tokens": 18, "completion_tokens_details": {"reasoning_tokens": 3}},
            Usage(10, 8),
        ),
    ],
)
def test_usage_is_right_or_absent(counts, usage):
    outcome = read(delta(content="Hi"), {"usage": counts})
    assert (outcome.text, outcome.usage) == ("Hi", usage)


def test_a_running_count_is_not_taken_for_the_total():
    assert read(delta(content="a") | {"usage": COUNTS}, delta(content="b")).usage is None


@pytest.mark.parametrize(
    ("choice", "said"),
    [
        ({"error": {"message": "Failed", "metadata": {"raw": "No GPU"}}}, "Failed: No GPU"),
        ({"finish_reason": "error"}, "with an error"),
        ({"finish_reason": "content_filter"}, "content filter"),
    ],
)
def test_a_choice_that_fails_is_no_reply(choice, said):
    with pytest.raises(UpstreamFailure, match=said):
        read(delta(content="Half"), {"choices": [choice]})


@quick
@given(ANY_JSON)
def test_any_chunk_is_read_or_turned_down(value):
    for chunk in (value, {"choices": [value]}, delta(tool_calls=[value]), {"usage": value}):
        with suppress(ValueError, UpstreamFailure):
            assert read(delta(content="Hi"), chunk).text.startswith("Hi")
    assert isinstance(provider_errors.message_in(json.dumps(value)), str)


@quick
@given(st.lists(st.text("a \n\u2028\x85:")), st.sampled_from(["\n", "\r\n", "\r"]))
def test_events_are_split_at_any_line_ending(texts, ending):
    data = [json.dumps(text, ensure_ascii=False) for text in texts]
    body = "".join(f": ping\nevent: x\ndata:{each}\n\n" for each in data).replace("\n", ending)
    assert [event.data for event in event_stream.split(body)] == data
