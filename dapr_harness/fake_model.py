"""The fake LLM as a Dapr Agents chat client. An agent on it still needs a sidecar or a stand-in."""

from typing import Any, NoReturn

from dapr_agents.llm.chat import ChatClientBase
from dapr_agents.llm.utils import RequestHandler
from dapr_agents.types.message import LLMChatResponse

from shared.llm.conversation import Conversation, Message, Tool, ToolCall
from shared.llm.responder import respond


def translate(message: dict[str, Any]) -> Message:
    calls = (ToolCall(call["id"], **call["function"]) for call in message.get("tool_calls") or ())
    return Message(message["role"], message.get("content") or "", tuple(calls))


class FakeChatClient(ChatClientBase):
    prompty = None
    prompt_template = None

    @classmethod
    def from_prompty(cls, prompty_source: Any, timeout: Any = None) -> NoReturn:
        raise NotImplementedError("the fake model takes no Prompty file")

    def generate(self, messages: Any = None, **options: Any) -> Any:
        shape = options.get("response_format")
        request = RequestHandler.process_params(
            {}, llm_provider="openai", tools=options.get("tools")
        )
        functions = [tool["function"] for tool in request.get("tools") or ()]
        reply = respond(
            Conversation(
                tuple(map(translate, RequestHandler.normalize_chat_messages(messages))),
                tuple(Tool(each["name"], parameters=each["parameters"]) for each in functions),
                shape.model_json_schema() if shape else None,
            )
        )
        if shape:
            return shape.model_validate_json(reply.text)
        calls = [
            {"id": c.id, "type": "function", "function": {"name": c.name, "arguments": c.arguments}}
            for c in reply.tool_calls
        ]
        message = {"role": "assistant", "content": reply.text or None, "tool_calls": calls or None}
        return LLMChatResponse.model_validate({"results": [{"message": message}]})


def make_model() -> FakeChatClient:
    return FakeChatClient()  # type: ignore[abstract, unused-ignore]
