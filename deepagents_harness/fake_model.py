"""The fake LLM as a LangChain chat model, to unit-test an agent with no server."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool

from shared.llm.conversation import Conversation, Message, Tool, ToolCall
from shared.llm.responder import respond

ROLES: dict[str, Any] = {"system": "system", "human": "user", "ai": "assistant", "tool": "tool"}


def translate(message: BaseMessage) -> Message:
    wanted = message.tool_calls if isinstance(message, AIMessage) else []
    calls = (ToolCall(call["id"] or "", call["name"], json.dumps(call["args"])) for call in wanted)
    return Message(ROLES[message.type], message.text, tuple(calls))


class FakeChatModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "fake"

    def bind_tools(
        self, tools: Sequence[Any], **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _generate(
        self, messages: list[BaseMessage], stop: Any = None, run_manager: Any = None, **kwargs: Any
    ) -> ChatResult:
        tools = tuple(Tool(**tool["function"]) for tool in kwargs.get("tools", ()))
        reply = respond(Conversation(tuple(map(translate, messages)), tools))
        calls = [
            {"id": call.id, "name": call.name, "args": json.loads(call.arguments)}
            for call in reply.tool_calls
        ]
        message = AIMessage(reply.text, tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


def make_model() -> FakeChatModel:
    return FakeChatModel()
