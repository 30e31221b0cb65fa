"""The Amazon Bedrock Converse wire format."""

from collections.abc import Iterator
from typing import Annotated, Any, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from harness_compare.server.wires import aws_frames, claude_thinking, rules
from harness_compare.server.wires.turns import Content, Speaker, as_messages
from harness_compare.server.wires.wire import (
    DUMMY_KEY,
    Body,
    Headers,
    HttpError,
    Provider,
    Wire,
    validate,
)
from harness_compare.server.wires.writer import (
    Block,
    Event,
    Sent,
    Writer,
    broken_calls,
    whole_object,
    with_broken_calls_emptied,
    without_broken_calls,
)
from shared.llm.conversation import (
    BadRequest,
    Conversation,
    Message,
    Reply,
    Schema,
    Tool,
    ToolCall,
    compact_json,
)

_PROVIDER = Provider(
    "Bedrock",
    "",
    ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", "AWS_ENDPOINT_URL_BEDROCK"),
    {
        "AWS_ACCESS_KEY_ID": DUMMY_KEY,
        "AWS_SECRET_ACCESS_KEY": DUMMY_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    },
)
_EXCEPTIONS = {
    401: "UnrecognizedClient",
    403: "AccessDenied",
    404: "ResourceNotFound",
    408: "ModelTimeout",
    424: "ModelError",
    429: "Throttling",
    503: "ServiceUnavailable",
}


class _ToolUse(TypedDict):
    toolUseId: str
    name: str
    input: Any


class _Output(TypedDict, total=False):
    text: str
    json: Any


class _ToolResult(TypedDict):
    toolUseId: str
    content: list[_Output]


class _Block(TypedDict, total=False):
    text: str
    guardContent: Body
    toolUse: _ToolUse
    toolResult: _ToolResult


class _Message(TypedDict):
    role: Speaker
    content: list[_Block]


class _Spec(TypedDict):
    name: str
    description: NotRequired[str]
    inputSchema: dict[str, Body]


class _Tool(TypedDict, total=False):
    toolSpec: _Spec


class _ToolConfig(TypedDict):
    tools: list[_Tool]
    toolChoice: NotRequired[dict[str, dict[str, str]]]


class _Request(TypedDict):
    messages: list[_Message]
    system: NotRequired[list[_Block]]
    toolConfig: NotRequired[_ToolConfig]
    outputConfig: NotRequired[Body]


def parse(body: Body) -> Conversation:
    request = validate(_Request, body)
    system: _Message = {"role": "system", "content": request.get("system", [])}
    turns = [(m["role"], map(_content, m["content"])) for m in (system, *request["messages"])]
    config: _ToolConfig = request.get("toolConfig") or {"tools": []}
    specs, choice = [t["toolSpec"] for t in config["tools"] if t], config.get("toolChoice", {})
    return Conversation(
        tuple(as_messages(turns)),
        tuple(
            Tool(s["name"], s.get("description", ""), s["inputSchema"].get("json", {}))
            for s in specs
        ),
        _response_schema(body),
        must_call="any" in choice or "tool" in choice,
        allowed_tools=(choice["tool"].get("name", ""),) if "tool" in choice else None,
    )


def _content(block: _Block) -> Content:
    if use := block.get("toolUse"):
        return ToolCall(use["toolUseId"], use["name"], compact_json(use["input"]))
    if result := block.get("toolResult"):
        texts = [
            o["text"] if "text" in o else compact_json(o["json"]) for o in result["content"] if o
        ]
        return Message("tool", "\n".join(texts), (), result["toolUseId"])
    match block.get("guardContent"):
        case {"text": {"text": str(guarded)}}:
            return guarded
    return block.get("text")


def _response_schema(body: Body) -> Schema | None:
    match body.get("outputConfig", {}).get("textFormat"):
        case None:
            return None
        case {"structure": {"jsonSchema": {"schema": str(text)}}}:
            if (schema := whole_object(text)) is not None:
                return schema
    raise BadRequest("outputConfig.textFormat must hold a JSON Schema as a string")


class _Inference(TypedDict, total=False):
    maxTokens: Annotated[int, Field(ge=1)]
    temperature: Annotated[float, Field(ge=0, le=1)]
    topP: Annotated[float, Field(ge=0, le=1)]


class _Rules(TypedDict):
    messages: Annotated[list[Any], Field(min_length=1)]
    inferenceConfig: NotRequired[_Inference]


def check(body: Body, conversation: Conversation) -> None:
    validate(_Rules, body)
    _check_blocks("system", "system", body.get("system", []))
    for place, message in enumerate(body["messages"]):
        if not message["content"]:
            raise BadRequest(f"messages.{place}: the content is empty")
        _check_blocks(f"messages.{place}", message["role"], message["content"])
    if "toolConfig" not in body:
        if any(message.tool_calls or message.tool_call_id for message in conversation.messages):
            raise BadRequest("toolConfig must be given with toolUse and toolResult blocks")
        return
    if not (tools := body["toolConfig"]["tools"]):
        raise BadRequest("toolConfig.tools: the list is empty")
    if any(tool.get("toolSpec", {}).get("description") == "" for tool in tools):
        raise BadRequest("toolConfig.tools: a description is empty")
    rules.check_tool_blocks(conversation, "[a-zA-Z0-9_-]{1,64}", "[a-zA-Z0-9_.:-]{1,64}")
    rules.check_names("toolChoice", body["toolConfig"].get("toolChoice", ()), "auto|any|tool")
    rules.check_offered("toolChoice", conversation)


def _check_blocks(place: str, role: str, blocks: list[Body]) -> None:
    for block in blocks:
        if len(block) != 1:
            raise BadRequest(f"{place}: a content block must have exactly one key")
        ((kind, value),) = block.items()
        rules.check_owner(place, role, kind, call="toolUse", result="toolResult")
        if kind == "text" and not value.strip():
            raise BadRequest(f"{place}: a text block is blank")
        if kind == "toolUse" and not isinstance(value["input"], dict):
            raise BadRequest(f"{place}: the input of a toolUse must be a JSON object")


class _Writer(Writer):
    STREAM_TYPE = aws_frames.CONTENT_TYPE
    DELTA_EVENT = "contentBlockDelta"

    def carried(self, reply: Reply) -> Reply:
        if self.asked.streamed:
            return reply
        return with_broken_calls_emptied(reply) if reply.cut else without_broken_calls(reply)

    def finish_reason(self, reply: Reply) -> str:
        if reply.cut:
            return "max_tokens"
        if not self.asked.streamed and broken_calls(reply):
            return "malformed_tool_use"
        return "tool_use" if reply.tool_calls else "end_turn"

    def plain(self, sent: Sent) -> Body:
        content: list[Body] = [{"text": sent.reply.text}] if sent.reply.text else []
        if thought := self.asked.thought:
            said = {"text": thought.text, "signature": thought.signature}
            content.insert(0, {"reasoningContent": {"reasoningText": said}})
        for call in sent.reply.tool_calls:
            use = {"toolUseId": call.id, "name": call.name, "input": whole_object(call.arguments)}
            content.append({"toolUse": use})
        stop = {"stopReason": sent.finish_reason} if sent.finish_reason else {}
        message = {"role": "assistant", "content": content}
        return {"output": {"message": message}, **stop, **_metadata(sent)}

    def began(self) -> Iterator[Event]:
        yield "messageStart", {"role": "assistant"}
        if thought := self.asked.thought:
            for said in ({"text": thought.text}, {"signature": thought.signature}):
                yield (
                    self.DELTA_EVENT,
                    {"contentBlockIndex": 0, "delta": {"reasoningContent": said}},
                )
            yield "contentBlockStop", {"contentBlockIndex": 0}

    def block_began(self, block: Block) -> Iterator[Event]:
        if block.call:
            start = {"toolUse": {"toolUseId": block.call.id, "name": block.call.name}}
            yield "contentBlockStart", {"contentBlockIndex": self.place(block), "start": start}

    def block_grew(self, block: Block, text: str) -> Iterator[Event]:
        delta = {"toolUse": {"input": text}} if block.call else {"text": text}
        yield self.DELTA_EVENT, {"contentBlockIndex": self.place(block), "delta": delta}

    def block_ended(self, block: Block) -> Iterator[Event]:
        yield "contentBlockStop", {"contentBlockIndex": self.place(block)}

    def ended(self, sent: Sent) -> Iterator[Event]:
        yield "messageStop", {"stopReason": sent.finish_reason}
        yield "metadata", _metadata(sent)

    def frame(self, name: str, data: bytes) -> bytes:
        return aws_frames.message(name, data)


def _metadata(sent: Sent) -> Body:
    read, written = sent.usage.input_tokens, sent.usage.output_tokens
    usage = {"inputTokens": read, "outputTokens": written, "totalTokens": read + written}
    return {"usage": usage, "metrics": {"latencyMs": 0}}


def error(failure: HttpError) -> tuple[Body, Headers]:
    usual = "InternalServer" if failure.status >= 500 else "Validation"
    headers = {"x-amzn-ErrorType": f"{_EXCEPTIONS.get(failure.status, usual)}Exception"}
    if failure.retry_after is not None:
        headers["x-amz-retry-after"] = str(failure.retry_after * 1000)
    return {"message": failure.message}, headers


WIRE = Wire(
    name="bedrock-converse",
    provider=_PROVIDER,
    routes={"/model/{model}/converse": False, "/model/{model}/converse-stream": True},
    parse=parse,
    check=check,
    writer=_Writer,
    error=error,
    reasoning=claude_thinking.CONVERSE,
    too_long="Input is too long for requested model.",
)
