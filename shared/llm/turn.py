"""One reply in the making: it is put into whatever form the request wants."""

import json
import re
import secrets
from collections.abc import Callable, Sequence
from typing import Any

from shared import prompts
from shared.llm import markers, schemas, wording
from shared.llm.conversation import BadRequest, Conversation, Reply, Schema, Tool, ToolCall

# Some frameworks take the final answer only through a tool.
_ANSWER_TOOLS = ("final_answer", "final_result", "StructuredOutput")
# Some turn away a call that cannot start yet, and leave it to the model to try later.
_ASKS_AGAIN = re.compile(r"\b(?:Make|Launch) it again\b")

Fill = Callable[[Schema, str, Sequence[str]], Any]


class Turn:
    def __init__(self, conversation: Conversation, secret: str, fill: Fill = schemas.fill) -> None:
        self.conversation = conversation
        self.secret = secret
        self.fill = fill

    @property
    def has_acted(self) -> bool:
        return any(message.role == "assistant" for message in self.conversation.messages)

    @property
    def has_lost_its_task(self) -> bool:
        """Nothing follows the system prompt, or only the turns of another run."""
        turns = [message.role for message in self.conversation.messages if message.role != "system"]
        return turns[:1] != ["user"]

    def turned_away(self) -> tuple[ToolCall, ...]:
        """The last turn's calls whose results ask for them again, under new ids."""
        messages = self.conversation.messages
        last = next((m.tool_calls for m in reversed(messages) if m.role == "assistant"), ())
        results = {message.tool_call_id: message.text for message in messages}
        return tuple(
            tool_call(call.name, call.arguments)
            for call in last
            if _ASKS_AGAIN.search(results.get(call.id, ""))
        )

    @property
    def was_just_handed_over(self) -> bool:
        """After a hand-off, the history may hold the supervisor's turn as the assistant's."""
        turns = [message for message in self.conversation.messages if message.role == "assistant"]
        return bool(turns) and any("handoff" in call.name for call in turns[-1].tool_calls)

    def orchestrate(self) -> Reply:
        # A model does not repeat a call that it can see was made. Where a framework drops a failed
        # turn from the history, the error that quotes the call is the only sign of it.
        handed_out = set(markers.find("subtask", self.conversation.text))
        subtasks = wording.subtasks(self.conversation, self.secret)
        left = [text for marker, text in subtasks.items() if marker not in handed_out]
        if not left or self.conversation.tool_use == "none":
            return self.say(wording.synthesis(self.conversation, self.secret))
        if self.conversation.tool_use == "one":
            left = left[:1]
        return self.delegate(prompts.WORKER_NAME, left)

    def delegate(self, agent: str, requests: Sequence[str]) -> Reply:
        # A hand-off tool has a prefix before the agent's name.
        named = (tool for tool in self.conversation.tools if tool.name.endswith(agent))
        tool = next(named, None) or self._tool_that_picks_an_agent()
        if tool is None:
            raise BadRequest(f"no tool in the request reaches the {agent}")
        # A tool that takes nothing may have no schema, and its arguments are still an object.
        schema = {"type": "object", **tool.parameters}
        filled = [schemas.fill(schema, text, agent=agent) for text in requests]
        return self.call([(tool.name, arguments) for arguments in filled])

    def say(self, text: str, items: Sequence[str] = ()) -> Reply:
        if self.conversation.tools and (tool := self._tool_to_answer_with()):
            arguments = self.fill({"type": "object", **tool.parameters}, text, items)
            return Reply(tool_calls=(tool_call(tool.name, json.dumps(arguments)),))
        if schema := self.conversation.response_schema:
            return Reply(json.dumps(self.fill(schema, text, items)))
        if self.conversation.wants_json and not text.startswith("{"):
            return Reply(json.dumps({"answer": text}))
        return Reply(text)

    def call(self, wanted: Sequence[tuple[str, Any]]) -> Reply:
        calls, allowed = [], self.conversation.callable_tools
        for name, arguments in wanted:
            if (tool := self.conversation.tool(name)) is None:
                raise BadRequest(f"the request offers no tool named {name}")
            if tool in allowed:
                calls.append(tool_call(tool.name, json.dumps(arguments)))
        return Reply(tool_calls=tuple(calls)) if calls else self.say("The tool is not allowed.")

    def _tool_to_answer_with(self) -> Tool | None:
        tools = self.conversation.callable_tools
        if answer_tool := next((tool for tool in tools if tool.name in _ANSWER_TOOLS), None):
            return answer_tool
        if not (tools and self.conversation.must_call):
            return None
        # Taking each in turn reaches the one that ends the run, whatever it is called.
        used = {call.name for message in self.conversation.messages for call in message.tool_calls}
        return next((tool for tool in tools if tool.name not in used), tools[-1])

    def _tool_that_picks_an_agent(self) -> Tool | None:
        for tool in self.conversation.tools:
            fields = tool.parameters.get("properties")
            if isinstance(fields, dict) and any(map(schemas.picks_agent, fields)):
                return tool
        return None


def tool_call(name: str, arguments: str) -> ToolCall:
    """Its id is new each time, as a provider's is: asking again must not bring an old one back."""
    return ToolCall(f"call_{secrets.token_hex(8)}", name, arguments)
