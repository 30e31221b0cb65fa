"""The fake LLM behind the SDK's `Model` interface, for unit tests that need no server."""

from typing import Any, NoReturn

from agents import FunctionTool, Model, ModelResponse, Usage, set_tracing_disabled
from agents.testing import assistant_message, function_call

from shared.llm.conversation import Conversation, Message, Tool, ToolCall
from shared.llm.responder import respond


def message(item: Any) -> Message:
    match item:
        case {"type": "function_call", "call_id": call_id, "name": name, "arguments": arguments}:
            return Message("assistant", tool_calls=(ToolCall(call_id, name, arguments),))
        case {"type": "function_call_output", "call_id": call_id, "output": output}:
            return Message("tool", output, tool_call_id=call_id)
        case {"role": role, "content": str(text)}:
            return Message(role, text)
    return Message(item["role"], "".join(part["text"] for part in item["content"]))


class FakeModel(Model):
    async def get_response(
        self,
        system_instructions: str | None,
        input: str | list[Any],
        model_settings: object,
        tools: list[Any],
        *args: object,
        **kwargs: object,
    ) -> ModelResponse:
        said = [Message("user", input)] if isinstance(input, str) else map(message, input)
        offered = tuple(
            Tool(tool.name, tool.description, tool.params_json_schema)
            for tool in tools
            if isinstance(tool, FunctionTool)
        )
        reply = respond(
            Conversation((Message("system", system_instructions or ""), *said), offered)
        )
        calls = [function_call(c.name, c.arguments, call_id=c.id) for c in reply.tool_calls]
        return ModelResponse(calls or [assistant_message(reply.text)], Usage(), response_id=None)

    def stream_response(self, *args: object, **kwargs: object) -> NoReturn:
        raise NotImplementedError("the fake model does not stream: use Runner.run")


def make_model() -> Model:
    # Otherwise a test run is uploaded to OpenAI whenever OPENAI_API_KEY is set.
    set_tracing_disabled(True)
    return FakeModel()
