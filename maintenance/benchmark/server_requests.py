"""One worker's request on each API, alone or after a long history."""

import json
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import urlsplit

from harness_compare.server.wires.wire import Body
from shared import prompts
from shared.llm import markers

SECRET = "benchmark"
_MODEL, _SYSTEM = "fake-model", prompts.WORKER
_TASK = f"Look into aspect {markers.make('subtask', 1, SECRET)}."
_TOOL, _ARGUMENTS = "tool_0", {"field_0": "tides", "field_1": "the North Sea"}
_RESULT = 'The gauge at "Helgoland" read 2.4 m, with a mean of 12 °C.\n' * 24
_FIELD = {"type": "string", "description": "What to look for, in a few plain words."}
_SCHEMA = {"type": "object", "properties": {f"field_{n}": _FIELD for n in range(6)}}


class Size(NamedTuple):
    calls: int
    """Earlier tool calls, each with its result."""
    tools: int

    @property
    def ids(self) -> list[str]:
        return [f"call_{n}" for n in range(self.calls)]

    def offered(self, shape: Callable[[Body], Body]) -> list[Body]:
        description = "Looks a reading up in the archive of tide gauges. " * 4
        return [shape({"name": f"tool_{n}", "description": description}) for n in range(self.tools)]


SIZES = {"small": Size(0, 0), "200 KB": Size(100, 40)}


def _chat(size: Size) -> Body:
    messages: list[Body] = [{"role": "system", "content": _SYSTEM}]
    messages.append({"role": "user", "content": _TASK})
    for identity in size.ids:
        function = {"name": _TOOL, "arguments": json.dumps(_ARGUMENTS)}
        call = {"id": identity, "type": "function", "function": function}
        messages.append({"role": "assistant", "content": None, "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": identity, "content": _RESULT})
    tools = size.offered(lambda f: {"type": "function", "function": f | {"parameters": _SCHEMA}})
    return {"model": _MODEL, "messages": messages, "tools": tools}


def _responses(size: Size) -> Body:
    items: list[Body] = [{"role": "user", "content": _TASK}]
    for identity in size.ids:
        call = {"call_id": identity, "name": _TOOL, "arguments": json.dumps(_ARGUMENTS)}
        items.append({"type": "function_call", **call})
        items.append({"type": "function_call_output", "call_id": identity, "output": _RESULT})
    tools = size.offered(lambda f: f | {"type": "function", "parameters": _SCHEMA})
    return {"model": _MODEL, "instructions": _SYSTEM, "input": items, "tools": tools}


def _messages(size: Size) -> Body:
    messages: list[Body] = [{"role": "user", "content": _TASK}]
    for identity in size.ids:
        use = {"type": "tool_use", "id": identity, "name": _TOOL, "input": _ARGUMENTS}
        result = {"type": "tool_result", "tool_use_id": identity, "content": _RESULT}
        messages += [{"role": "assistant", "content": [use]}, {"role": "user", "content": [result]}]
    body = {"model": _MODEL, "max_tokens": 1024, "system": _SYSTEM, "messages": messages}
    return body | {"tools": size.offered(lambda f: f | {"input_schema": _SCHEMA})}


def _gemini(size: Size) -> Body:
    contents: list[Body] = [{"role": "user", "parts": [{"text": _TASK}]}]
    for identity in size.ids:
        call = {"id": identity, "name": _TOOL, "args": _ARGUMENTS}
        result = {"id": identity, "name": _TOOL, "response": {"output": _RESULT}}
        contents.append({"role": "model", "parts": [{"functionCall": call}]})
        contents.append({"role": "user", "parts": [{"functionResponse": result}]})
    functions = size.offered(lambda f: f | {"parameters": _SCHEMA})
    body = {"systemInstruction": {"parts": [{"text": _SYSTEM}]}, "contents": contents}
    return body | {"tools": functions and [{"functionDeclarations": functions}]}


def _converse(size: Size) -> Body:
    messages: list[Body] = [{"role": "user", "content": [{"text": _TASK}]}]
    for identity in size.ids:
        use = {"toolUseId": identity, "name": _TOOL, "input": _ARGUMENTS}
        result = {"toolUseId": identity, "content": [{"text": _RESULT}]}
        messages.append({"role": "assistant", "content": [{"toolUse": use}]})
        messages.append({"role": "user", "content": [{"toolResult": result}]})
    tools = size.offered(lambda f: {"toolSpec": f | {"inputSchema": {"json": _SCHEMA}}})
    config = tools and {"tools": tools}
    return {"system": [{"text": _SYSTEM}], "messages": messages, "toolConfig": config}


class Api(NamedTuple):
    body: Callable[[Size], Body]
    llmock_prefix: str | None
    """None if llmock lacks it."""
    path: str
    streaming_path: str | None = None
    """None if the body asks for a stream."""

    def request(self, url: str, size: Size, streamed: bool) -> bytes:
        address = urlsplit(url)
        path = (streamed and self.streaming_path) or self.path
        fields = {key: value for key, value in self.body(size).items() if value}
        body = json.dumps(fields if self.streaming_path else fields | {"stream": streamed})
        head = f"POST {address.path}{path} HTTP/1.1\r\nHost: {address.netloc}\r\n"
        head += f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n"
        return f"{head}\r\n{body}".encode()


APIS = {
    "openai-chat": Api(_chat, "", "/v1/chat/completions"),
    "openai-responses": Api(_responses, "", "/v1/responses"),
    "anthropic-messages": Api(_messages, "/anthropic", "/v1/messages"),
    "gemini": Api(
        _gemini,
        "/gemini",
        f"/v1beta/models/{_MODEL}:generateContent",
        f"/v1beta/models/{_MODEL}:streamGenerateContent?alt=sse",
    ),
    "bedrock-converse": Api(
        _converse, None, f"/model/{_MODEL}/converse", f"/model/{_MODEL}/converse-stream"
    ),
}
