"""The fake LLM as a chat client, for unit tests with no server. It does not stream."""

from collections.abc import Awaitable, Iterator, Mapping, Sequence
from typing import Any

from agent_framework import BaseChatClient, ChatResponse, Content, FunctionInvocationLayer, Message

from shared.llm import conversation as fake
from shared.llm.responder import respond

from .model import Model


class FakeClient(BaseChatClient[Any]):
    def _inner_get_response(
        self, *, messages: Sequence[Message], stream: bool, options: Mapping[str, Any], **_: Any
    ) -> Awaitable[ChatResponse]:
        if stream:
            raise NotImplementedError("this client does not stream")
        return answer(messages, options)


class FakeClientWithTools(FunctionInvocationLayer[Any], FakeClient):
    """Without this layer, the tools that the model calls are never run."""


async def answer(messages: Sequence[Message], options: Mapping[str, Any]) -> ChatResponse:
    system = fake.Message("system", options.get("instructions") or "")
    tools = [fake.Tool(t.name, t.description, t.parameters()) for t in options.get("tools") or ()]
    reply = respond(fake.Conversation((system, *translate(messages)), tuple(tools)))
    calls = [
        Content.from_function_call(call.id, call.name, arguments=call.arguments)
        for call in reply.tool_calls
    ]
    return ChatResponse(messages=[Message("assistant", calls or [reply.text])])


def translate(messages: Sequence[Message]) -> Iterator[fake.Message]:
    for message in messages:
        for part in message.contents:
            if part.type == "function_call":
                call = fake.ToolCall(str(part.call_id), str(part.name), str(part.arguments))
                yield fake.Message("assistant", tool_calls=(call,))
            elif part.type == "function_result":
                yield fake.Message("tool", str(part.result), tool_call_id=part.call_id)
            elif part.text:
                yield fake.Message(
                    "assistant" if message.role == "assistant" else "user", part.text
                )


def make_model() -> Model:
    return FakeClientWithTools()
