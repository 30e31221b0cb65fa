"""The fake LLM as a LangChain chat model, to unit-test an agent with no server."""

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool

from shared.llm import openai_chat
from shared.llm.responder import respond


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
        request = {"model": "fake", "messages": convert_to_openai_messages(messages), **kwargs}
        reply = respond(openai_chat.parse(request))
        calls = [
            {"id": call.id, "name": call.name, "args": json.loads(call.arguments)}
            for call in reply.tool_calls
        ]
        message = AIMessage(reply.text, tool_calls=calls)
        return ChatResult(generations=[ChatGeneration(message=message)])


def make_model() -> FakeChatModel:
    return FakeChatModel()
