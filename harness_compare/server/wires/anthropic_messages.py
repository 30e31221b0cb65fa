"""The Anthropic Messages wire format.

It refuses what the provider refuses, except unknown fields: beta headers keep adding those.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from harness_compare.server.wires import claude_thinking, rules
from harness_compare.server.wires.messages_writer import MessagesWriter
from harness_compare.server.wires.turns import Content, Speaker, as_messages
from harness_compare.server.wires.wire import (
    DUMMY_KEY,
    Body,
    Headers,
    HttpError,
    Provider,
    Wire,
    retry_after_header,
    validate,
)
from shared.llm.conversation import BadRequest, Conversation, Message, Tool, ToolCall, compact_json

_NAME = "[a-zA-Z0-9_-]{1,128}"
_BLOCK_TYPES = (
    r"text|image|document|search_result|(redacted_)?thinking|(\w+_)?tool_(use|result)"
    r"|container_upload|compaction|tool_addition|tool_removal|mcp_tool_listing|fallback"
)
_ERROR_TYPES = {
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def _as_blocks(content: Any) -> Any:
    """A string is short for one text block."""
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return content


_Blocks = Annotated[list[dict[str, Any]], BeforeValidator(_as_blocks)]


class _Text(TypedDict):
    text: str


class _ToolUse(TypedDict):
    id: str
    name: str
    input: dict[str, Any]


class _ToolResult(TypedDict):
    tool_use_id: str
    content: NotRequired[_Blocks]


class _Message(TypedDict):
    role: Speaker
    content: _Blocks


class _Tool(TypedDict):
    name: str
    description: NotRequired[str]
    input_schema: dict[str, Any]


class _ToolChoice(TypedDict):
    type: Literal["auto", "any", "tool", "none"]
    name: NotRequired[str]
    disable_parallel_tool_use: NotRequired[bool]


class _Format(TypedDict):
    type: Literal["json_schema"]
    schema: dict[str, Any]


class _OutputConfig(TypedDict):
    format: NotRequired[_Format | None]


class _Request(TypedDict):
    model: str
    messages: list[_Message]
    system: NotRequired[_Blocks]
    tools: NotRequired[list[dict[str, Any]]]
    tool_choice: NotRequired[_ToolChoice]
    output_config: NotRequired[_OutputConfig]
    stream: NotRequired[bool]


def parse(body: Body) -> Conversation:
    request = validate(_Request, body)
    opening = [Message("system", _text(request["system"]))] if request.get("system") else []
    turns = [(each["role"], map(_content, each["content"])) for each in request["messages"]]
    tools = [validate(_Tool, tool) for tool in request.get("tools", []) if not _is_built_in(tool)]
    output_format = request.get("output_config", {}).get("format")
    choice = request.get("tool_choice", {"type": "auto"})
    one_call = choice.get("disable_parallel_tool_use")
    return Conversation(
        (*opening, *as_messages(turns)),
        tuple(Tool(t["name"], t.get("description", ""), t["input_schema"]) for t in tools),
        output_format["schema"] if output_format else None,
        "none" if choice["type"] == "none" else "one" if one_call else "parallel",
        must_call=choice["type"] in ("any", "tool"),
        allowed_tools=(choice.get("name", ""),) if choice["type"] == "tool" else None,
    )


def _is_built_in(tool: Body) -> bool:
    return tool.get("type") not in (None, "custom") and "input_schema" not in tool


def _content(block: Body) -> Content:
    match block.get("type"):
        case "text":
            return validate(_Text, block)["text"]
        case "tool_use":
            use = validate(_ToolUse, block)
            return ToolCall(use["id"], use["name"], compact_json(use["input"]))
        case "tool_result":
            result = validate(_ToolResult, block)
            return Message("tool", _text(result.get("content", [])), (), result["tool_use_id"])
    return None


def _text(blocks: Iterable[Body]) -> str:
    return "\n".join(str(block.get("text", "")) for block in blocks if block.get("type") == "text")


class _Rules(TypedDict):
    max_tokens: Annotated[int, Field(ge=0)]


def check(body: Body, conversation: Conversation) -> None:
    validate(_Rules, body)
    messages, tools = body["messages"], body.get("tools", [])
    if all(message["role"] == "system" for message in messages):
        raise BadRequest("messages: there is no user or assistant message")
    _check_blocks("system", "system", _as_blocks(body.get("system", [])))
    for place, message in enumerate(messages):
        role, blocks = message["role"], _as_blocks(message["content"])
        # A last assistant message may be empty, and a system message may only change a setting.
        if not blocks and (role == "user" or (role == "assistant" and place < len(messages) - 1)):
            raise BadRequest(f"messages.{place}: the content is empty")
        _check_blocks(f"messages.{place}", role, blocks)
    rules.check_tool_blocks(conversation, _NAME, _NAME)
    rules.check_offered("tool_choice", conversation, (str(tool.get("name")) for tool in tools))
    for tool in tools:
        if tool.get("strict") and not _is_built_in(tool):
            rules.check_closed_objects(f"the strict tool {tool['name']!r}", tool["input_schema"])
    if conversation.response_schema:
        rules.check_closed_objects("output_config.format", conversation.response_schema)


def _check_blocks(place: str, role: str, blocks: list[Body]) -> None:
    rules.check_names("block type", [str(block.get("type")) for block in blocks], _BLOCK_TYPES)
    for block in blocks:
        rules.check_owner(place, role, block["type"], call="tool_use", result="tool_result")
        if block["type"] == "text" and not str(block.get("text", "")).strip():
            raise BadRequest(f"{place}: a text block is blank")


def error(failure: HttpError) -> tuple[Body, Headers]:
    usual = "api_error" if failure.status >= 500 else "invalid_request_error"
    details = {"type": _ERROR_TYPES.get(failure.status, usual), "message": failure.message}
    return {"type": "error", "error": details, "request_id": None}, retry_after_header(failure)


WIRE = Wire(
    name="anthropic-messages",
    provider=Provider("Anthropic", "", ("ANTHROPIC_BASE_URL",), {"ANTHROPIC_API_KEY": DUMMY_KEY}),
    routes={"/v1/messages": None},
    parse=parse,
    check=check,
    writer=MessagesWriter,
    error=error,
    reasoning=claude_thinking.MESSAGES,
    too_long="prompt is too long: {sent} tokens > {limit} maximum",
)
