"""The `fake_llm` fixture and a scripted `serve`, used as a user would."""

import asyncio
import itertools
import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, HTTPServer

import anthropic
import openai
import psutil
import pytest
from support import ROOT, start

from harness_compare.testing.guard import Guard

HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [{"type": "function", "function": {"name": name}} for name in ("look", "pay")]
DOCS = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.DOTALL))


@pytest.fixture
def client(fake_llm):
    with openai.OpenAI(max_retries=0) as client:
        yield client


def run(client, messages=None):
    """An agent's turn: the tools that it ran, then the answer or the failure's status."""
    messages, seen = messages or list(HELLO), []
    while True:
        try:
            answer = client.chat.completions.create(model="m", messages=messages, tools=TOOLS)
        except openai.APIStatusError as error:
            return [*seen, error.status_code]
        messages.append(reply := answer.choices[0].message)
        if not reply.tool_calls:
            return [*seen, reply.content]
        seen.append(reply.tool_calls[0].function.name)
        messages.append({"role": "tool", "tool_call_id": reply.tool_calls[0].id, "content": "ok"})


def send(url, body=None, method=None, **headers):
    request = urllib.request.Request(
        url, body and json.dumps(body).encode(), headers, method=method
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def test_the_documented_example(fake_llm):
    pytest.importorskip("langchain_openai")
    exec(DOCS["python"], example := {})
    example["test_the_agent_outlasts_a_rate_limit"](fake_llm)


def test_calls_and_texts_play_in_order(fake_llm, client):
    fake_llm.call("look").call("pay").say("a").say("b").call("pay").say("c")
    chat = list(HELLO)
    assert [run(client, chat) for _ in "abcc"] == [["look", "pay", "a"], ["b"], ["pay", "c"], ["c"]]
    assert run(client) == ["pay", "c"]


def test_the_script_grows_between_runs(fake_llm, client):
    fake_llm.fail(500).call("look").say("a")
    assert [run(client) for _ in range(3)] == [[500], ["look", "a"], ["look", "a"]]
    fake_llm.call("pay").say("b").say("c").fail(429, skip=1, times=2)
    assert [run(client) for _ in range(4)] == [["pay", 429], [429], ["pay", "b"], ["c"]]


def test_skip_counts_answers_and_a_spoiled_text_comes_again(fake_llm, client):
    fake_llm.say("abcd").say("e").fail("cut-reply").fail(503, skip=1)
    assert [run(client) for _ in range(4)] == [["ab"], ["abcd"], [503], ["e"]]


def test_a_json_text_is_the_structured_answer(fake_llm, client):
    fake_llm.say('{"n": 7}')
    schema = {"name": "s", "schema": {"type": "object", "properties": {"n": {"type": "integer"}}}}
    shape = {"type": "json_schema", "json_schema": schema}
    answer = client.chat.completions.create(model="m", messages=HELLO, response_format=shape)
    assert answer.choices[0].message.content == '{"n": 7}'


def test_a_schema_that_cannot_be_filled_is_refused_and_uses_up_no_text(fake_llm, client):
    fake_llm.say("a").say("b")
    shape = {"type": "json_schema", "json_schema": {"name": "s", "schema": {"$ref": "#/absent"}}}
    with pytest.raises(openai.BadRequestError, match="malformed"):
        client.chat.completions.create(model="m", messages=HELLO, response_format=shape)
    assert run(client) == ["a"]


def test_requests_that_overlap_get_a_text_each(fake_llm):
    client = anthropic.AsyncAnthropic()

    async def ask():
        async with client.messages.stream(model="m", max_tokens=9, messages=HELLO) as stream:
            return await stream.get_final_text()

    async def together():
        return sorted(await asyncio.gather(ask(), ask()))

    fake_llm.say("a").say("b").say("c").say("d")
    # Two event loops, as two async tests that share a client have.
    assert [asyncio.run(together()) for _ in range(2)] == [["a", "b"], ["c", "d"]]
    first = fake_llm.requests[0]
    assert (first.wire, first.streamed, first.text) == ("anthropic-messages", True, "Hello")
    assert (first.body["max_tokens"], first.reply) == (9, {"text": "a", "calls": []})


def test_nothing_outlasts_a_test(fake_llm, client):
    stored = client.responses.create(model="m", input="Hello")
    fake_llm.say("old").fail("stalled-stream").fail(500, always=True)
    send(f"{fake_llm.effects_url}/refunds", {"cents": 1})
    with client.chat.completions.create(model="m", messages=HELLO, stream=True):
        assert [request.status for request in fake_llm.requests] == [200, None]
        fake_llm.reset()
    assert "fake model" in run(client)[0]
    assert (len(fake_llm.requests), fake_llm.effects) == (1, [])
    with pytest.raises(openai.APIStatusError):
        client.responses.retrieve(stored.id)


def test_effects_count_once_for_a_key(fake_llm):
    fake_llm.reply("GET /orders/*", {"error": "none"})
    assert send(f"{fake_llm.effects_url}/orders/1") == {"error": "none"}
    for _ in range(2):
        send(f"{fake_llm.effects_url}/refunds", {"cents": 1}, **{"Idempotency-Key": "k"})
    assert fake_llm.effects == [{"request": "POST /refunds", "values": {"cents": 1}, "key": "k"}]


@pytest.mark.parametrize(
    ("wrong", "said"),
    [
        (lambda fake: fake.fail("cut"), "'cut-reply'"),
        (lambda fake: fake.fail(200), "status"),
        (lambda fake: fake.fail(429, skips=1), "did you mean skip"),
        (lambda fake: fake.say(None), "texts.0"),
        (lambda fake: fake.say("\ud800"), "not valid JSON"),
        (lambda fake: fake.call("pay", to={1}), "must be JSON"),
        (lambda fake: fake.reply("/orders", {}), "must be a request"),
        (lambda fake: fake.allow("http://db"), "HOST:PORT"),
    ],
)
def test_a_wrong_script_is_refused_and_not_kept(fake_llm, wrong, said):
    with pytest.raises(ValueError, match=said):
        wrong(fake_llm)
    fake_llm.say("Fine")


@pytest.fixture
def elsewhere():
    """Our own server, at an address that the guard takes for another machine's."""
    keys = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            keys.append(self.headers["Authorization"])
            self.send_error(418)

        do_POST = do_GET

    try:
        server = HTTPServer(("127.0.0.2", 0), Handler)
    except OSError:
        pytest.skip("this system has one loopback address")
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.2:{server.server_port}", keys
        server.shutdown()


def test_a_client_that_was_built_earlier_gets_the_fake(elsewhere, request):
    address, keys = elsewhere
    early = openai.OpenAI(base_url=f"http://{address}/gateway/v1", api_key="real", max_retries=0)
    fake_llm = request.getfixturevalue("fake_llm").say("a")
    assert (run(early), keys) == (["a"], [])
    with pytest.raises(ConnectionRefusedError, match=f'allow."{address}"'):
        socket.create_connection(address.split(":"))
    with pytest.raises(OSError, match="fake_llm refused"):
        send(f"http://{address}/refunds")
    assert len(fake_llm.mistakes) == 1 and keys == []
    fake_llm._guard.refused.clear()
    fake_llm.allow(address)
    assert (run(early), keys) == ([418], ["Bearer real"])


def test_a_proxy_on_this_machine_is_refused(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", url := f"http://127.0.0.1:{proxy.getsockname()[1]}")
        Guard(url, monkeypatch)
        with pytest.raises(ConnectionRefusedError, match="fake_llm refused"):
            socket.create_connection(proxy.getsockname())


USERS_TESTS = """
import json, os, sys, urllib.request

def test_start():
    ours = {name for name in sys.modules if name.startswith(("harness_compare", "shared"))}
    assert ours == {"harness_compare", "harness_compare.testing", "harness_compare.testing.plugin"}
    assert not {"aiohttp", "httpx", "httpx2", "pydantic", "typer"} & set(sys.modules)

def test_typo(fake_llm):
    fake_llm.call("pya")
    urllib.request.urlopen(fake_llm.url + "/v1/chat/completions", os.environ["BODY"].encode())

def test_variables_are_back():
    assert os.environ["OPENAI_API_KEY"] == "mine" and "FAKE_LLM_URL" not in os.environ

def test_next(fake_llm):
    assert fake_llm.requests == fake_llm.mistakes == []
"""
# It waits while the server still runs, once the tests so far are reported.
USERS_CONFTEST = """
def pytest_runtest_logreport(report):
    print(report.head_line, report.when, report.outcome, report.longreprtext)
    if (report.head_line, report.when) == ("test_next", "call"):
        print("waiting", flush=True)
        input()
"""


def test_a_users_pytest_and_its_server_die_together(tmp_path):
    (tmp_path / "test_mine.py").write_text(USERS_TESTS)
    (tmp_path / "conftest.py").write_text(USERS_CONFTEST)
    env = {
        **os.environ,
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "OPENAI_API_KEY": "mine",
        "BODY": json.dumps({"model": "m", "messages": HELLO, "tools": TOOLS}),
    }
    command, pipe = [sys.executable, "-m", "pytest", "-s", "-p", "harness_compare"], subprocess.PIPE
    with subprocess.Popen(
        command, cwd=tmp_path, env=env, stdin=pipe, stdout=pipe, text=True
    ) as own:
        said = "".join(itertools.takewhile(lambda line: "waiting" not in line, own.stdout))
        (server,) = psutil.Process(own.pid).children()
        own.kill()
    assert said.count("call passed") == 4, said
    assert re.search("test_typo teardown failed .* Did you mean 'pay'", said)
    # An orphan stays a zombie where nothing reaps it.
    for _ in range(200):
        try:
            if server.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    pytest.fail("the server is still running")


def test_serve_plays_a_file_and_logs_each_call(tmp_path):
    script = DOCS["toml"].replace('"{effects}"', '''"{effects}/it's $HOME", a-b = "{model}"''')
    (file := tmp_path / "agent.toml").write_text(script)
    with start("serve", file) as server:
        try:
            exports = ""
            while "FAKE_EFFECTS_URL" not in exports:
                line = server.stdout.readline()
                assert line, server.stderr.read()
                exports += line * line.startswith("export ")
            shown = f'{exports}echo "$FAKE_LLM_URL"; echo "$PAYMENTS_URL"'
            url, payments = subprocess.check_output(["sh", "-ec", shown], text=True).splitlines()
            tools = [{"type": "function", "function": {"name": "lookup_order"}}]
            body = {"model": "m\x1b[2J\nforged", "messages": HELLO}
            send(f"{url}/v1/chat/completions", body | {"tools": tools})
            with pytest.raises(OSError, match="429"):
                send(f"{url}/v1/chat/completions", body)
            send(f"{url}/v1/chat/completions", body)
            send(f"{url}/v1/models")
        finally:
            server.terminate()
        log = server.stderr.read().splitlines()
    assert payments.endswith("/it's $HOME")
    asked = r"(openai-chat, m\x1b[2J\nforged)"
    assert log[0] == f'call 1: 200 lookup_order({{"order_id": "A-1001"}}) {asked}'
    assert log[1].startswith("call 2: 429 ")
    assert log[2:4] == [f'call 3: 200 "It has arrived." {asked}', "side call: /v1/models"]
