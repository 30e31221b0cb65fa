"""A model for any prompt: it asks for the first listed call that is offered and has no result."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from harness_compare.results.plan import Wanted
from harness_compare.server.faults import Answer, ModelCall
from harness_compare.server.valid_values import fill_validly
from harness_compare.server.wires.writer import whole_object
from shared.llm import code_actions, markers
from shared.llm.conversation import Conversation, Reply, Tool, check_tool_calls
from shared.llm.responder import say
from shared.llm.roles import Asker
from shared.llm.turn import tool_call

_OPENING = 80
# Pydantic AI offers one for each member of a union.
_ANSWER_TOOL = re.compile(r"final_answer|final_result(_\w+)?|StructuredOutput|set_model_response")


def report(marker: str) -> str:
    return f"The work is over, and all is as the tools have said. End of {marker}."


def takes_the_answer(tool: Tool) -> bool:
    """It is a framework's way to get a structured reply, and none of the user's tools."""
    return bool(_ANSWER_TOOL.fullmatch(tool.name))


def is_answer(reply: Reply) -> bool:
    """It asks for no work. Under a schema with no room for text, it holds no token."""
    return not reply.tool_calls or bool(markers.PATTERN.search(reply.content))


def voice_of(conversation: Conversation) -> str:
    """Tells one agent's prompts apart. Words with digits, such as dates and ids, do not count."""
    opening = re.sub(r"(?<!\S)\S*\d\S*", "", conversation.said_by("system"))[:_OPENING]
    tools = sorted(tool.name for tool in conversation.tools)
    return markers.digest("", repr((opening, tools, bool(conversation.response_schema))))


def offered(wanted: Wanted, tools: Sequence[Tool]) -> Tool | None:
    fitting = [tool for tool in tools if wanted.is_called_by(tool.name)]
    return min(fitting, key=lambda tool: tool.name != wanted.tool, default=None)


@dataclass
class Script:
    calls: Sequence[Wanted] = ()
    voice: str | None = None
    """If set, no other gets a report: a guardrail's reply must not pass for the answer."""
    later_calls: Sequence[Wanted] = ()
    """Those of other turns. While there are no `calls`, whoever offers one gets a report too."""
    text: str | None = None
    """The answer, in place of a report."""
    together: bool = False
    """All the calls come in one turn."""
    batch: Sequence[int] = ()
    """Or only those at these places, which follow each other."""
    edited: dict[str, object] | None = None
    """A call may come back with these arguments, which a reviewer gave it."""
    padding: str = ""
    """Makes a report longer."""
    turn: int = 1
    """Each turn's report has its own token."""
    _asked: dict[str, int] = field(default_factory=dict)
    _voices: dict[str, int] = field(default_factory=dict)

    def begin_turn(self, turn: int, calls: Sequence[Wanted]) -> None:
        self.turn, self.calls = turn, calls
        self._asked.clear()

    def identify(self, conversation: Conversation, secret: str) -> Asker:
        leads = any(offered(wanted, conversation.tools) for wanted in self.calls) or (
            self._is_to_answer(conversation) if self.voice else not self.calls
        )
        return Asker("clerk" if leads else "other", None)

    def __call__(self, call: ModelCall) -> Answer:
        conversation = call.conversation
        check_tool_calls(conversation)
        answered, made = self._answered(conversation), []
        for place, wanted in enumerate(self.calls):
            if place in answered or not (tool := offered(wanted, conversation.callable_tools)):
                continue
            arguments = example_arguments(tool) if wanted.arguments is None else wanted.arguments
            made.append(tool_call(tool.name, json.dumps(arguments)))
            self._asked[made[-1].id] = place
            goes_on = self.together or place in self.batch[:-1]
            if not goes_on or conversation.tool_use == "one":
                break
        return Reply(tool_calls=tuple(made)) if made else self._answer(conversation, call.secret)

    def _is_to_answer(self, conversation: Conversation) -> bool:
        others = () if self.calls else self.later_calls
        leads = any(offered(wanted, conversation.tools) for wanted in others)
        return leads or self.voice == voice_of(conversation)

    def _answer(self, conversation: Conversation, secret: str) -> Reply:
        aside = self.voice and not self._is_to_answer(conversation)
        if self.voice:
            marker = markers.make("finding" if aside else "report", self.turn, secret)
        else:
            place = self._voices.setdefault(voice_of(conversation), len(self._voices))
            marker = markers.make("report", self.turn + 10 * place, secret)
        # In other words than the answer's, of which it would else look like a second start.
        usual = f"Noted as {marker}." if aside else report(marker) + self.padding
        text = usual if self.text is None else self.text
        if tools := [*filter(takes_the_answer, conversation.callable_tools)]:
            return _through_a_tool(conversation, tools, text)
        if code := code_actions.giving(conversation, text):
            return Reply(code)
        # A tool that nobody named is not called, even where the request demands some call.
        return say(conversation._replace(must_call=False), text, fill_validly)

    def _answered(self, conversation: Conversation) -> set[int]:
        found: set[int] = set()
        made = [call for message in conversation.messages for call in message.tool_calls]
        for call in made:
            # Some clients and wires replace a call's id.
            alike = (
                place
                for place, wanted in enumerate(self.calls)
                if place not in found
                and wanted.is_called_by(call.name)
                and (given := whole_object(call.arguments)) is not None
                and (wanted.arguments in (None, given) or given == self.edited)
            )
            if (place := self._asked.get(call.id, next(alike, None))) is not None:
                found.add(place)
        if not made:
            # Some frameworks retell calls and their results in prose.
            text = conversation.text
            found |= {place for call_id, place in self._asked.items() if call_id in text}
        return found


def _through_a_tool(conversation: Conversation, tools: list[Tool], text: str) -> Reply:
    # A validator may turn down made-up values, and take another kind of answer.
    turn = takewhile(lambda message: message.role != "user", reversed(conversation.messages))
    tried = {call.name for message in turn for call in message.tool_calls}
    tool = min(tools, key=lambda each: each.name in tried)
    arguments = json.dumps(fill_validly({"type": "object", **tool.parameters}, text))
    # Where no field has room for the token, it goes beside the call.
    lost = markers.PATTERN.search(text) and not markers.PATTERN.search(arguments)
    return Reply(text if lost else "", (tool_call(tool.name, arguments),))


def example_arguments(tool: Tool) -> dict[str, object]:
    return dict(fill_validly({**tool.parameters, "type": "object"}, "example"))
