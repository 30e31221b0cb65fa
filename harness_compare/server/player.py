"""Plays the script that a user gives to `serve`: calls and texts in order, and faults."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import Field

from harness_compare import agent_file
from harness_compare.agent_file import MAX_CALLS, AgentFile
from harness_compare.errors import did_you_mean
from harness_compare.results.plan import Wanted
from harness_compare.server.faults import Answer, ModelCall
from harness_compare.server.scenario_faults import Armed, fire, spoil
from harness_compare.server.script import Script
from harness_compare.server.session import STOCK_TEXT
from harness_compare.server.valid_values import fill_validly
from harness_compare.server.wires import whole_object
from shared.llm import responder
from shared.llm.conversation import Conversation, Reply, Schema


class TimedCall(agent_file.Call):
    turn: Annotated[int, Field(ge=0)] | None = None
    """It comes before the text at this place. With none, it comes before any."""


class SentScript(AgentFile):
    calls: Annotated[list[TimedCall], Field(max_length=MAX_CALLS)] = []  # type: ignore[assignment]


class Player:
    """A script, and how far it has got."""

    def __init__(self, file: AgentFile) -> None:
        self.file = AgentFile()
        self._armed: list[Armed] = []
        self._said = 0
        self._script = Script()
        self._offered: set[str] = set()
        self._passed_over: set[str] = set()
        self.grow(file)

    def grow(self, file: AgentFile) -> bool:
        """Plays on with this script, if it only adds to the present one."""
        for key in ("calls", "texts", "faults"):
            if getattr(file, key)[: len(present := getattr(self.file, key))] != present:
                return False
        self._armed += map(Armed, file.faults[len(self._armed) :])
        self.file = file
        return True

    def answer(self, call: ModelCall, scenario_faults: Sequence[Armed]) -> Answer:
        """It never waits, so requests that overlap get a text each."""
        asked = self._next_call(call)
        reply = asked or self._next_text(call.conversation)
        fault = fire([*self._armed, *scenario_faults], call, reply)
        # A spoiled text is left for the retry. An interleaved one arrives whole.
        if not asked and (not fault or fault.kind == "interleaved-stream"):
            self._said = min(self._said + 1, len(self.file.texts))
        return spoil(reply, fault) if fault else reply

    def _next_call(self, call: ModelCall) -> Reply | None:
        turns = [each.turn if isinstance(each, TimedCall) else None for each in self.file.calls]
        # The last turn is repeated, and calls after the last text are a turn of their own.
        now = min(self._said, max([len(self.file.texts) - 1, 0, *filter(None, turns)]))
        # Those of other turns go nameless, since `Script` knows a call by its place.
        self._script.calls = due = [
            Wanted(tool=each.tool if turn in (None, now) else "", arguments=each.arguments)
            for each, turn in zip(self.file.calls, turns, strict=True)
        ]
        self._offered.update(tool.name for tool in call.conversation.tools)
        reply = self._script(call)
        assert isinstance(reply, Reply)
        if any(each.is_called_by(made.name) for each in due for made in reply.tool_calls):
            return reply
        self._passed_over.update(each.tool for each in due if each.tool)
        return None

    def _next_text(self, conversation: Conversation) -> Reply:
        texts = self.file.texts or [STOCK_TEXT]
        text = texts[min(self._said, len(texts) - 1)]
        return responder.say(conversation._replace(must_call=False), text, _as_given)

    @property
    def mistakes(self) -> list[str]:
        return [
            f"The script calls {tool!r}, which no request has offered."
            f"{did_you_mean(tool, self._offered)}"
            for tool in sorted(self._passed_over)
            if not any(map(Wanted(tool=tool).is_called_by, self._offered))
        ]


def _as_given(schema: Schema, text: str, items: Sequence[str]) -> Any:
    """A text that is a JSON object is the structured answer itself, even one that does not fit."""
    return fill_validly(schema, text, items) if (given := whole_object(text)) is None else given
