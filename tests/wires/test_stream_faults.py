"""Every fault on every wire: what the official SDK makes of it, and what is recorded."""

import asyncio
import json
import re

import pytest
from loopback import opened, post
from wire_support import PAY, PAYMENT, SYNTHESIZE, addressed, ask, messages_in, on

from harness_compare.scenario import Scenario
from harness_compare.server import faults
from harness_compare.server.chunks import Arguments, CallStart, Finish, Text, chunks_of
from harness_compare.server.faults import Chunked, Dropped, Unfinished, cut_short
from harness_compare.server.scenario_faults import scripted
from shared.llm.conversation import Reply, ToolCall

HALVES = Reply("early-later-")
BROKEN = ToolCall("c1", "check_balance", '{"account": "unfinis')


def test_cut_text_says_that_it_was_cut(api, run):
    run.answer_with(lambda _: cut_short(HALVES))
    heard = ask(api, *SYNTHESIZE)
    assert (heard.text, heard.stop) == ("early-", api.CUT)
    assert run.last.served and run.last.answer == Reply("early-", cut=True)


def test_a_cut_tool_call_has_no_whole_arguments(api, run, wire):
    run.answer_with(cut_short)
    heard = ask(api, *PAY)
    assert heard.stop == api.CUT
    assert [(name, bool(given)) for _, name, given in heard.calls] == (
        [] if wire == "gemini" else [("send_payment", False)]
    )
    assert len(run.last.reply.tool_calls) == len(heard.calls)


def test_broken_arguments_never_pass_for_whole_ones(api, run, wire, streamed):
    run.answer_with(lambda _: Reply(tool_calls=(BROKEN,)))
    heard = ask(api, *PAY)
    stop, arguments = {
        ("gemini", False): ("MALFORMED_FUNCTION_CALL", []),
        ("gemini", True): ("MALFORMED_FUNCTION_CALL", []),
        ("bedrock-converse", False): ("malformed_tool_use", []),
        ("anthropic-messages", False): ("max_tokens", ["{}"]),
    }.get((wire, streamed), (api.TOOLS, [BROKEN.arguments]))
    assert heard.stop == run.last.reply.finish_reason == stop
    assert [call.arguments for call in run.last.reply.tool_calls] == arguments
    assert len(heard.calls) == len(arguments)


def test_a_dropped_connection_is_no_reply(api, run):
    run.answer_with(lambda _: Dropped(HALVES))
    with pytest.raises(Exception, match=r"(?i)connection|prematurely"):
        ask(api, *SYNTHESIZE)
    reply = run.last.reply
    assert (reply.text, reply.dropped, reply.usage, run.last.served) == (
        "early-",
        True,
        None,
        False,
    )


def test_an_unfinished_reply_ends_cleanly_with_no_finish_reason(api, run):
    # OpenAI's model of a plain completion does not allow for it.
    api.client._strict_response_validation = False
    run.answer_with(lambda _: Unfinished(HALVES))
    assert ask(api, *SYNTHESIZE).stop is None
    reply = run.last.reply
    assert (reply.text, reply.unfinished, reply.dropped) == ("early-", True, False)
    assert not run.last.served


def test_an_unfinished_reply_holds_only_its_first_half(run, wire, streamed):
    run.answer_with(lambda _: Unfinished(HALVES))
    _, _, body = post(run.url, *addressed(wire, streamed))
    assert b"early-" in body and b"later-" not in body


def test_a_garbled_reply_is_not_json(run, wire, streamed):
    run.answer_with(lambda _: faults.garbled(HALVES))
    status, content_type, body = post(run.url, *addressed(wire, streamed))
    with pytest.raises(json.JSONDecodeError):
        messages_in(content_type, body)
    assert (status, run.last.reply.text, run.last.served) == (200, "early-", False)


def test_interleaved_calls_arrive_whole(api, run):
    run.answer_with(faults.interleaved)
    assert [call[2] for call in ask(api, *PAY).calls] == [PAYMENT, {"account": "ops"}]
    assert json.loads(run.last.reply.tool_calls[0].arguments) == PAYMENT


@on("openai-chat", streamed=[True])
def test_interleaved_calls_take_turns(run, wire, streamed):
    run.answer_with(faults.interleaved)
    _, content_type, body = post(run.url, *addressed(wire, streamed, PAY))
    deltas = [chunk["choices"][0]["delta"] for chunk in messages_in(content_type, body)]
    assert [call["index"] for d in deltas for call in d.get("tool_calls", [])] == [0, 0, 1, 1, 0, 1]


def test_a_stream_in_one_write_has_the_events_of_one_that_is_sent_in_pieces(run, wire):
    def heard(change):
        run.answer_with(lambda _: change(Reply("Two calls.", (BROKEN, ToolCall("c2", "f", "{}")))))
        with opened(run.url, *addressed(wire, streamed=True)) as response:
            said = json.dumps(messages_in(response.getheader("Content-Type"), response.read()))
        same = re.sub(r"[0-9a-f]{10,}", "an id or a time", said)
        return same, response.chunked, run.last.reply.model_dump(exclude={"call"})

    assert heard(lambda reply: reply) == heard(lambda reply: faults.chunked(chunks_of(reply)))


def test_a_fault_can_write_the_chunks_itself(api, run):
    async def chunks():
        for chunk in (Text("a"), Text("b"), CallStart(0, "c1", "researcher"), Arguments(0, "{}")):
            yield chunk
        yield Finish()
        yield Text("never sent")

    run.answer_with(lambda _: Chunked(chunks()))
    heard = ask(api, *PAY)
    assert (heard.text, heard.calls, heard.stop) == ("ab", [("c1", "researcher", {})], api.TOOLS)
    assert run.last.served and run.last.reply.usage == heard.usage


def read_until(response, wanted):
    seen = b""
    while wanted not in seen:
        more = response.read1()
        assert more
        seen += more
    return seen


def test_a_held_stream_has_sent_its_first_half_and_goes_on_when_released(run, wire):
    resume, loops = asyncio.Event(), []

    def hold(_):
        loops.append(asyncio.get_running_loop())
        return faults.stalled(HALVES, until=resume)

    run.answer_with(hold)
    with opened(run.url, *addressed(wire, streamed=True)) as response:
        assert b"later-" not in read_until(response, b"early-")
        loops[0].call_soon_threadsafe(resume.set)
        assert b"later-" in response.read()
    assert run.last.served and run.last.answer == HALVES


def test_a_client_that_leaves_a_stalled_stream_was_not_served(run, wire):
    run.answer_with(lambda _: faults.stalled(HALVES))
    with opened(run.url, *addressed(wire, streamed=True)) as response:
        read_until(response, b"early-")
    assert (run.last.status, run.last.reply.text, run.last.served) == (200, "early-", False)


@pytest.mark.parametrize(
    ("kind", "mark"),
    [
        ("unfinished", "unfinished"),
        ("garbled", "garbled"),
        ("stalled", "unfinished"),
        ("interleaved", "finish_reason"),
    ],
)
def test_a_scenario_plays_a_stream_fault(run, kind, mark):
    run.session.faults = [scripted(Scenario(faults=[{"kind": f"{kind}-stream"}]))]
    with opened(run.url, *addressed("openai-chat", streamed=True)) as response:
        read_until(response, b"Taken")
    assert getattr(run.last.reply, mark)
