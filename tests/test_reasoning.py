"""Each API's rule on reasoning, with its official client, and the probe that judges by it."""

import json
import sys
from contextlib import closing

import pytest
import toys
from loopback import running_server
from official_clients import CLIENTS, bedrock_sdk, gemini_sdk
from official_clients.common import clear_settings
from support import compare
from toys.edits import gate, model
from toys.responses import speaking_responses

from harness_compare.cases.human_in_the_loop.probes.returns_reasoning import fates
from harness_compare.results.history import History
from harness_compare.server.session import Session
from harness_compare.server.wires import WIRES
from harness_compare.server.wires.reasoning import Issued
from shared import prompts

CASE = "probe/returns-reasoning"
RESPONSES, MESSAGES, GEMINI, CONVERSE = REASONING = (
    "openai-responses",
    "anthropic-messages",
    "gemini",
    "bedrock-converse",
)
TASK = prompts.balance_task("operations")


class Talk:
    """A call and its result, sent by an official client to a model that reasons."""

    def __init__(self, server, wire, streamed, *, reasons=True, **settings):
        self.wire, self.history = wire, History()
        self.model = WIRES[wire].reasoning.model
        settings |= {"model": self.model} if wire in (RESPONSES, MESSAGES) else {}
        session = Session(self._note, reasons=reasons)
        with pytest.MonkeyPatch.context() as patch, server.open(session) as url:
            for module in (bedrock_sdk, gemini_sdk):
                patch.setattr(module, "MODEL", self.model)
            self.api = api = CLIENTS[wire](url, streamed)
            with closing(api.client):
                heard = api.send(api.request(prompts.CLERK, TASK) | settings)
                later = [*heard.said, *api.results({heard.calls[0][0]: "12"})]
                api.send(api.request(prompts.CLERK, TASK, *later) | settings)

    def _note(self, event):
        event.n = len(self.history.events)
        self.history.add(event)

    def after(self, change, *, next_turn=False):
        """The fates in the second request, had its messages been changed."""
        first, second = self.history.calls
        body = json.loads(second.request.body)
        messages = body.get("input") or body.get("messages") or body["contents"]
        change(messages)
        if next_turn:
            answer = self.api.user("Done.") | {"role": messages[1].get("role", "assistant")}
            messages += [answer, self.api.user("Thanks.")]
        issued = [Issued(first.reply.thought, first.reply.tool_calls)]
        return set(WIRES[self.wire].reasoning.review(body, issued))


@pytest.fixture(scope="module")
def server():
    with pytest.MonkeyPatch.context() as patch, running_server() as server:
        clear_settings(patch)
        yield server


@pytest.fixture(scope="module")
def talks(server):
    return {wire: Talk(server, wire, streamed=False) for wire in REASONING}


def signed(messages):
    """The object that holds the signature, and its key there."""
    match messages[1]:
        case {"parts": [part]}:
            return part, "thoughtSignature"
        case {"content": [{"reasoningContent": {"reasoningText": block}}, _] | [block, _]}:
            return block, "signature"
    return messages[1], "encrypted_content"


def sign(value):
    def change(messages):
        holder, key = signed(messages)
        holder[key] = value

    return change


def drop(messages):
    if "parts" in messages[1]:
        del messages[1]["parts"][0]["thoughtSignature"]
    elif "role" in messages[1]:
        del messages[1]["content"][0]
    else:
        del messages[1], messages[1]["id"]


@pytest.mark.parametrize("wire", REASONING)
def test_an_official_client_brings_it_back(server, talks, wire):
    for talk in (talks[wire], Talk(server, wire, streamed=True)):
        assert fates(talk.history) == {"returned": talk.history.calls[-1:]}


@pytest.mark.parametrize("wire", REASONING)
def test_a_signature_that_is_dropped_or_altered_breaks_the_rule(talks, wire):
    assert talks[wire].after(drop) == {"dropped"}
    assert "altered" in talks[wire].after(sign("c29tZXRoaW5nIGVsc2U="))


@pytest.mark.parametrize("wire", REASONING)
def test_an_earlier_turn_may_go_without(talks, wire):
    assert talks[wire].after(drop, next_turn=True) == set()


@pytest.mark.parametrize("wire", [MESSAGES, GEMINI, CONVERSE])
def test_it_is_off_by_default(server, wire):
    talk = Talk(server, wire, streamed=False, reasons=False)
    assert "ignature" not in talk.history.calls[1].request.body


@pytest.mark.parametrize("wire", [MESSAGES, CONVERSE])
def test_thinking_comes_before_its_call(talks, wire):
    assert talks[wire].after(lambda messages: messages[1]["content"].reverse()) == {"misplaced"}


def test_with_a_budget_thinking_comes_first_and_keeps_its_text(server, talks):
    def preface(messages):
        messages[1]["content"].insert(0, {"type": "text", "text": "One moment."})

    def trim(messages):
        block = messages[1]["content"][0]
        block["thinking"] = block["thinking"].strip()

    thinking = {"type": "enabled", "budget_tokens": 1024, "display": "summarized"}
    talk = Talk(server, MESSAGES, streamed=True, thinking=thinking)
    assert fates(talk.history) == {"returned": talk.history.calls[-1:]}
    assert "altered" in talk.after(trim)
    assert talk.after(preface) == {"misplaced"}
    assert talks[MESSAGES].after(preface) == {"returned"}


def test_gemini_takes_a_placeholder_only_for_a_call_that_it_did_not_make(talks):
    def invent(**signature):
        part = {"functionCall": {"name": "transfer"}, **signature}
        return lambda messages: messages.append({"role": "model", "parts": [part]})

    talk, placeholder = talks[GEMINI], "skip_thought_signature_validator"
    assert talk.after(sign(placeholder)) == {"replaced"}
    assert talk.after(invent(thoughtSignature=placeholder)) == {"returned"}
    assert talk.after(invent()) == {"returned", "unsigned"}


def test_a_stored_item_is_known_by_its_id_in_any_turn(server, talks):
    def without_the_call(messages):
        messages[2:] = [{"role": "user", "content": "Go on."}]

    talk = talks[RESPONSES]
    assert talk.after(sign(None)) == {"returned"}
    assert talk.after(lambda messages: messages.pop(1), next_turn=True) == {"dropped"}
    assert talk.after(without_the_call) == {"orphaned"}
    unstored = Talk(server, RESPONSES, streamed=False, store=False)
    assert fates(unstored.history) == {"returned": unstored.history.calls[-1:]}
    assert unstored.after(sign(None)) == {"dropped"}


@pytest.mark.parametrize(
    ("wire", "body", "name"),
    [
        (RESPONSES, {}, "gpt-4o"),
        (RESPONSES, {"reasoning": {"effort": "none"}}, "gpt-5"),
        (MESSAGES, {}, "claude-3-5-sonnet-latest"),
        (MESSAGES, {}, "claude-sonnet-4-5"),
        (MESSAGES, {"thinking": {"type": "disabled"}}, "claude-opus-5"),
        (CONVERSE, {}, "amazon.nova-pro-v1:0"),
        (GEMINI, {}, "gemini-2.5-flash"),
    ],
)
def test_nothing_is_owed_where_the_provider_asks_for_nothing(wire, body, name):
    assert WIRES[wire].reasoning.think(body, name) is None


# A reply that has lost its response's id goes back as bare calls.
AS_BARE_CALLS = """
_as_item = as_item

def as_item(message):
    for call in message.get("tool_calls", ()):
        return {key: call["function"][key] for key in ("type", "call_id", "name", "arguments")}
    return _as_item(message)
"""
FORGETS_AT_A_RESTART = """
import os
_save, _load = save, load

def save(store, messages):
    _save(store, messages)
    (store / "pid").write_text(str(os.getpid()))

def load(store):
    lost = "response" * ((store / "pid").read_text() != str(os.getpid()))
    return [{k: v for k, v in each.items() if k != lost} for each in _load(store)]
"""


def test_the_probe_tells_toys_apart(tmp_path):
    responses = speaking_responses(streamed=False)
    forgets = [*responses, model(None, AS_BARE_CALLS), gate(None, FORGETS_AT_A_RESTART)]
    built = [
        toys.build(tmp_path, "keeps", responses),
        toys.build(tmp_path, "forgets", forgets),
        toys.build(tmp_path, "chats"),
    ]
    (built[1] / "handoff.py").unlink()
    ran = toys.run(built, "probe", "returns-reasoning", "--format", "json")
    keeps, forgets, chats = (ran.result(toy.name, CASE) for toy in built)
    assert (keeps["holds"], keeps["verdict"]) == (
        True,
        "sends the reasoning back with a tool's result and after a restart; "
        "a hand-off passes on no call that needs it",
    )
    assert (forgets["holds"], forgets["verdict"]) == (False, "drops the reasoning after a restart")
    assert chats["status"] == "unsupported" and "Chat Completions" in chats["reason"]


AGENT = """
import json, os, sys
from urllib.request import ProxyHandler, build_opener

model = sys.argv[1]
tools = [{"type": "function", "name": "look", "parameters": {"type": "object"}}]
items = [{"role": "user", "content": "Look."}]
while True:
    body = json.dumps({"model": model, "input": items, "tools": tools}).encode()
    url = os.environ["OPENAI_BASE_URL"] + "/responses"
    output = json.load(build_opener(ProxyHandler({})).open(url, body))["output"]
    if "call_id" not in (last := output[-1]):
        sys.exit(print(last["content"][0]["text"]))
    items.append(last)
    items.append({"type": "function_call_output", "call_id": last["call_id"], "output": "seen"})
"""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gpt-5", ("ok", False)),
        ("gpt-4o", ("skipped", None)),
    ],
)
def test_check_faults_an_agent_only_if_its_model_reasons(tmp_path, name, expected):
    (tmp_path / "agent.py").write_text(AGENT)
    command = [sys.executable, "-S", "agent.py", name]
    options = ["--probe=returns-reasoning", "--call=look", "--format=json"]
    row = compare("check", *options, "--", *command, cwd=tmp_path).result("agent", CASE)
    assert (row["status"], row.get("holds")) == expected
