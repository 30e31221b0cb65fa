"""Where a key may go, and that it never comes back."""

import html
import json
from urllib.parse import quote, quote_plus

import pytest
import toys
from hypothesis import given, settings
from hypothesis import strategies as st
from providers import JSON, KEY, live, provider, reasons
from support import http_server, require, saved_text

from harness_compare.endpoints import key_for
from harness_compare.errors import BadInput
from harness_compare.server.redaction import MASK, Redactor
from shared.llm.conversation import Reply

VARIABLES = {"OPENAI_API_KEY": "unasked", "MINE": "named"}
CORE = "0123456789"
"""The part of `KEY` that no escaping changes."""
ESCAPES = [
    lambda text: json.dumps(text)[1:-1],
    lambda text: json.dumps(text)[1:-1].replace("/", "\\/").replace("+", "\\u002B"),
    lambda text: quote(text, safe=""),
    quote_plus,
]


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1", "unasked"),
        ("HTTPS://API.OpenAI.com:443/v1", "unasked"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com:8443/v1", None),
        ("https://api.openai.com.example/v1", None),
        ("https://api.openai.com@host.example/v1", None),
        ("https://host.example/api.openai.com", None),
        ("http://localhost:11434/v1", None),
    ],
)
def test_openais_key_goes_unasked_only_to_openai(url, key):
    assert key_for(url, None, VARIABLES) == key


def test_a_named_key_needs_https_or_loopback():
    for url in ("https://host.example", "http://localhost:1", "http://127.0.0.2", "http://[::1]"):
        assert key_for(url, "MINE", VARIABLES) == "named"
    for url in ("http://host.example", "http://192.0.2.1", "http://localhost.example"):
        with pytest.raises(BadInput, match="unencrypted"):
            key_for(url, "MINE", VARIABLES)


def test_a_401_without_a_key_names_the_option(tmp_path):
    sent = set()

    def refuse(path, headers, body):
        sent.add(headers["Authorization"])
        return 401, JSON, b'{"error": {"message": "Who are you?"}}'

    with http_server(refuse) as url:
        options = ["--base-url", url, "--model", "m", "--format", "json"]
        ran = toys.run([toys.build(tmp_path, "toy")], *options, env={"OPENAI_API_KEY": KEY})
    assert sent == {None}
    assert all("--api-key-env" in reason and "Who are you?" in reason for reason in reasons(ran))


@pytest.mark.parametrize("status", [401, 200])
def test_an_echoed_key_reaches_no_harness_terminal_or_file(tmp_path, status):
    retry = {"Retry-After-Ms": 7, "X-Should-Retry": "false", "X-RateLimit-Scope": quote(KEY)}

    def echo(path, headers, body):
        nested = ESCAPES[1](json.dumps({"header": headers["Authorization"]}).replace("/", "\\/"))
        said = f'{{"error": {{"message": "No {ESCAPES[1](KEY)} at {path}", "raw": "{nested}"}}}}'
        return status, retry, said.encode()

    spy = toys.Edit(
        "model.py",
        "        if status != 200:",
        "        print(headers, body)\n        if status != 200:",
    )
    query = f"?code=q%2F{CORE}%2Bq&api-version=2024-10-21"
    with http_server(echo) as url:
        options = ["--base-url", url + query, "--model", "m", "--api-key-env", "K"]
        options += ["--format", "json", "--out", tmp_path / "out"]
        ran = toys.run([toys.build(tmp_path, "spy", [spy])], *options, env={"K": KEY})
    everything = saved_text(tmp_path / "out") + ran.out + ran.err
    assert f"{CORE}+" not in everything and f"{CORE}%" not in everything
    assert f"{CORE}\\" not in everything
    assert "Retry-After-Ms: 7" in everything and "X-Should-Retry: false" in everything
    said = f"No {MASK} at /chat/completions?code={MASK}&api-version=2024-10-21"
    assert all(reason.endswith(said) for reason in reasons(ran))


def test_a_key_that_a_stream_splits_over_chunks_is_withheld(tmp_path):
    require("strands")
    with provider(lambda _: Reply(KEY), []) as url:
        ran = live(url, "orchestrator-workers", "--only", "strands", "--out", tmp_path)
    assert "withheld" in reasons(ran)[0]
    assert KEY[:12] not in saved_text(tmp_path) + ran.out + ran.err


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    st.text("abXY09-_./+=:&%\"' ", min_size=12, max_size=16),
    st.lists(st.sampled_from(ESCAPES), max_size=3),
)
def test_a_key_is_masked_under_any_layers_of_escaping(tail, layers):
    spelled = key = f"k{tail}k"
    for escape in layers:
        spelled = escape(spelled)
    redactor = Redactor([key])
    in_unicode = "".join(f"\\u{ord(character):04x}" for character in key)
    for spelling in (spelled, in_unicode, html.escape(key)):
        assert redactor.reply(f"({spelling})") == f"({MASK})"


def test_a_placeholder_key_garbles_no_text():
    assert Redactor(["ollama"]).reply("ollama says") == "ollama says"
    assert Redactor(["x", "sk-1234"]).message("max_tokens sk-1234") == f"max_tokens {MASK}"
