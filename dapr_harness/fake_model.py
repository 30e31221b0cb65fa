"""The fake LLM as a Dapr Agents chat client. An agent on it still needs a sidecar or a stand-in."""

from typing import Any, NoReturn

from dapr_agents.llm.chat import ChatClientBase
from dapr_agents.llm.utils import RequestHandler
from dapr_agents.types.message import LLMChatResponse

from shared.llm import openai_chat
from shared.llm.conversation import estimate_usage
from shared.llm.responder import respond


class FakeChatClient(ChatClientBase):
    prompty = None
    prompt_template = None

    @classmethod
    def from_prompty(cls, prompty_source: Any, timeout: Any = None) -> NoReturn:
        raise NotImplementedError("the fake model takes no Prompty file")

    def generate(self, messages: Any = None, **options: Any) -> Any:
        shape = options.get("response_format")
        request = RequestHandler.process_params(
            {"model": "fake", "messages": RequestHandler.normalize_chat_messages(messages)},
            llm_provider="openai",
            tools=options.get("tools"),
            response_format=shape,
        )
        conversation = openai_chat.parse(request)
        reply = respond(conversation)
        if shape:
            return shape.model_validate_json(reply.text)
        completion = openai_chat.plain(request, reply, estimate_usage(conversation, reply))
        return LLMChatResponse(results=completion["choices"])


def make_model() -> FakeChatClient:
    return FakeChatClient()  # type: ignore[abstract, unused-ignore]
