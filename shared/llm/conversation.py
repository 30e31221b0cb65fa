"""A model request and its reply, free of any wire format."""

import json
import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Schema = dict[str, Any]


class BadRequest(Exception):
    """A request that a real provider would refuse, or that the responder does not understand."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON text, as a model writes it. It may be broken."""


class Message(NamedTuple):
    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: str | None = None

    @property
    def content(self) -> str:
        return _with_arguments(self.text, self.tool_calls)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str = ""
    parameters: Schema = field(default_factory=dict)


class Conversation(NamedTuple):
    messages: tuple[Message, ...]
    tools: tuple[Tool, ...] = ()
    response_schema: Schema | None = None
    tool_use: Literal["parallel", "one", "none"] = "parallel"
    must_call: bool = False
    allowed_tools: tuple[str, ...] | None = None
    """None allows every tool."""
    wants_json: bool = False
    """Any JSON object will do."""

    @property
    def callable_tools(self) -> tuple[Tool, ...]:
        allowed = () if self.tool_use == "none" else self.allowed_tools
        return tuple(tool for tool in self.tools if allowed is None or tool.name in allowed)

    @property
    def text(self) -> str:
        return "\n".join([message.content for message in self.messages])

    def said_by(self, *roles: str) -> str:
        return "\n".join([message.content for message in self.messages if message.role in roles])

    def tool(self, name: str) -> Tool | None:
        """Also finds a tool under the prefix of an MCP server, as in `mcp__server__name`."""
        alike = [tool for tool in self.tools if f"_{tool.name}".endswith(f"_{name}")]
        return min(alike, key=lambda tool: tool.name.split("__")[-1] != name, default=None)


class Reply(NamedTuple):
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    cut: bool = False
    """Stopped at the output limit."""

    @property
    def content(self) -> str:
        return _with_arguments(self.text, self.tool_calls)


_NEXT_TURN = Message("user")


def _with_arguments(text: str, calls: tuple[ToolCall, ...]) -> str:
    return "\n".join([text, *(call.arguments for call in calls)]) if calls else text


def check_tool_calls(conversation: Conversation) -> None:
    """Refuse, as providers do, a tool call left unanswered and a result that answers none."""
    waiting: set[str | None] = set()
    for message in (*conversation.messages, _NEXT_TURN):
        if message.role == "tool":
            if message.tool_call_id not in waiting:
                raise BadRequest(f"tool result for unknown tool call id {message.tool_call_id!r}")
            waiting.remove(message.tool_call_id)
        elif waiting:
            raise BadRequest(f"tool call id {min(map(str, waiting))!r} has no result")
        else:
            waiting = {call.id for call in message.tool_calls}


def input_tokens(conversation: Conversation) -> int:
    """Of its messages, tool arguments and schemas."""
    schemas: list[object] = [[t.name, t.description, t.parameters] for t in conversation.tools]
    if conversation.response_schema:
        schemas.append(conversation.response_schema)
    return estimate_tokens(conversation.text + "".join(map(compact_json, schemas)))


def estimate_tokens(text: str) -> int:
    """One for every four bytes of UTF-8, rounded up."""
    return math.ceil(byte_length(text) / 4)


compact_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def byte_length(text: str) -> int:
    return len(text.encode(errors="replace"))
