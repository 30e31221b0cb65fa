"""Loopback stand-ins for a model provider, and the command pointed at one."""

import json
from urllib.parse import urlsplit

import toys
from support import compare_json, http_server, saved_text

from harness_compare.server.wires import WIRES
from harness_compare.server.wires.stored_responses import StoredResponses
from harness_compare.server.wires.writer import Asked, Sent
from shared import prompts
from shared.contract import Usage
from shared.llm import roles
from shared.llm.conversation import Reply, ToolCall

KEY = "sk-live/0123456789+abcdef="
JSON = {"Content-Type": "application/json"}
SSE = {"Content-Type": "text/event-stream"}


def obedient(conversation):
    role, acted = roles.role_of(conversation), conversation.said_by("tool")
    subtasks = ["Tides", "Moons", "Winds"]
    if role == "planner":
        return Reply(json.dumps({"subtasks": subtasks}))
    if role == "worker":
        return Reply(f'On "{conversation.messages[-1].text}":\nça dépend.')
    if role == "orchestrator" and not acted:
        tool = conversation.tool(prompts.WORKER_NAME)
        (field,) = tool.parameters["required"]
        calls = (ToolCall(each, tool.name, json.dumps({field: each})) for each in subtasks)
        return Reply(tool_calls=tuple(calls))
    if role == "clerk" and not acted:
        payment = json.dumps({"recipient": "Acme Supplies", "amount": 120})
        return Reply(tool_calls=(ToolCall("pay", "send_payment", payment),))
    return Reply("All of it is done now.")


def responder(model=obedient, **replaced):
    """A handler for `http_server`. `replaced` overrides fields of a reply that is not streamed."""
    stored = StoredResponses()

    def handle(path, headers, raw):
        body = json.loads(raw)
        wire = next(
            each
            for each in WIRES.values()
            if urlsplit(path).path.endswith(next(iter(each.routes)).removeprefix("/v1"))
        )
        body = wire.recall(body, stored)
        conversation, streamed = wire.parse(body), bool(body.get("stream"))
        writer = wire.writer(Asked(body, body["model"], streamed, conversation, stored))
        reply = model(conversation)
        sent = Sent(reply, writer.finish_reason(reply), Usage(1000, 100))
        if streamed:
            return 200, SSE, writer.stream(reply, sent)
        return 200, JSON, json.dumps(writer.plain(sent) | replaced).encode()

    return handle


def watched(model, seen):
    """A responder that notes each request's path, key and body."""
    respond = responder(model)

    def handle(path, headers, raw):
        seen.append((path, headers["Authorization"], json.loads(raw)))
        return respond(path, headers, raw)

    return handle


def provider(model, seen):
    return http_server(watched(model, seen))


def events(*chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks).encode()


def live(url, *arguments, query="", model="their-model"):
    options = ["--base-url", f"{url}/v1{query}", "--model", model, "--api-key-env", "THEIR_KEY"]
    return compare_json(*arguments, *options, env={"THEIR_KEY": KEY})


def always(status, body, headers=JSON):
    return lambda *_: (status, headers, body)


def _signing(name):
    connect = "reader, writer = await asyncio.open_connection"
    signed = f"body = json.dumps(json.loads(body) | {{'user': {name!r}}}).encode()"
    return toys.Edit("model.py", connect, f"{signed}; {connect}")


def each_with_its_own(folder, handlers, *arguments, base_path=""):
    """One command for many toys, each answered by a handler of its own, which spares a start each.

    `handlers` gives each toy's edits and handler by its name.
    """
    built = [
        toys.build(folder, name, [*edits, _signing(name)]) for name, (edits, _) in handlers.items()
    ]

    def handle(path, headers, raw):
        return handlers[json.loads(raw)["user"]][1](path, headers, raw)

    with http_server(handle) as url:
        options = ["--base-url", url + base_path, "--model", "m", "--api-key-env", "K"]
        options += ["--format", "json", "--out", folder / "out"]
        ran = toys.run(built, *arguments, *options, env={"K": KEY})
    assert KEY[:12] not in saved_text(folder / "out") + ran.out + ran.err
    return ran


def recorded(folder, kind):
    """The events of one kind in the histories under a folder."""
    files = folder.rglob("*.jsonl")
    lines = [line for file in files for line in file.read_text("utf-8").splitlines()]
    return [event for event in map(json.loads, lines) if event["kind"] == kind]


def error_of(row):
    assert row["status"] == "error", row
    return row["reason"]


def reasons(ran):
    """Of a run in which every case is an error."""
    assert ran.code == 3
    return list(map(error_of, ran.document["results"]))
