"""The fake LLM behind Strands' own `Model` interface, for unit tests that need no server."""

import json
from collections.abc import AsyncIterator, Iterator
from typing import Any, NoReturn

from strands.models import Model
from strands.types.content import Messages
from strands.types.streaming import StreamEvent
from strands.types.tools import ToolSpec

from shared.llm.conversation import Conversation, Message, Tool, ToolCall
from shared.llm.responder import respond


class FakeModel(Model):
    async def stream(
        self,
        messages: Messages,
        tool_specs: list[ToolSpec] | None = None,
        system_prompt: str | None = None,
        **kwargs: Any,
    ) -> AsyncIterator[StreamEvent]:
        heard = (Message("system", system_prompt or ""), *_translate(messages))
        tools = [
            Tool(t["name"], t["description"], t["inputSchema"]["json"]) for t in tool_specs or []
        ]
        reply = respond(Conversation(heard, tuple(tools)))
        yield {"messageStart": {"role": "assistant"}}
        if reply.text:
            yield {"contentBlockDelta": {"delta": {"text": reply.text}}}
            yield {"contentBlockStop": {}}
        for call in reply.tool_calls:
            yield {
                "contentBlockStart": {
                    "start": {"toolUse": {"toolUseId": call.id, "name": call.name}}
                }
            }
            yield {"contentBlockDelta": {"delta": {"toolUse": {"input": call.arguments}}}}
            yield {"contentBlockStop": {}}
        yield {"messageStop": {"stopReason": "tool_use" if reply.tool_calls else "end_turn"}}

    def get_config(self) -> dict[str, Any]:
        return {}

    def update_config(self, **model_config: Any) -> None:
        """There is nothing to configure."""

    def structured_output(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("pass structured_output_model= to the agent instead")


def _translate(messages: Messages) -> Iterator[Message]:
    for message in messages:
        for block in message["content"]:
            if use := block.get("toolUse"):
                call = ToolCall(use["toolUseId"], use["name"], json.dumps(use["input"]))
                yield Message("assistant", tool_calls=(call,))
            elif result := block.get("toolResult"):
                text = "\n".join(part.get("text", "") for part in result["content"])
                yield Message("tool", text, tool_call_id=result["toolUseId"])
            else:
                yield Message(message["role"], block.get("text", ""))


def make_model() -> FakeModel:
    return FakeModel()
