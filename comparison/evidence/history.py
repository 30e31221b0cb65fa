"""What the server saw during one case. Judges read this and nothing else."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shared.llm.conversation import Conversation, Reply, ToolCall

if TYPE_CHECKING:
    from shared.llm.wire import Parts

Event = dict[str, Any]
"""Always has `n` (its place in the case), `t` (seconds), `trial` and `kind`."""

ENDINGS = ("finished", "failed", "missing", "crashed", "deadline", "aborted")


@dataclass
class Call:
    """A model request with its reply. The reply is empty while there is none."""

    request: Event
    reply: Event = field(default_factory=dict)

    @property
    def role(self) -> str:
        return str(self.request["role"])

    @property
    def subtask(self) -> int | None:
        return self.request["subtask"]  # type: ignore[no-any-return]

    @property
    def status(self) -> int | None:
        return self.reply.get("status")

    @property
    def served(self) -> bool:
        return self.status == 200 and not self.reply.get("dropped")

    @property
    def answer(self) -> Reply:
        calls = tuple(ToolCall(**call) for call in self.reply.get("tool_calls", ()))
        return Reply(self.reply.get("text", ""), calls)

    @cached_property
    def said(self) -> str:
        return self.answer.content

    @property
    def conversation(self) -> Conversation:
        from shared.llm.wires import WIRES

        if "body" not in self.request:
            return Conversation(())
        return WIRES[self.request["wire"]].parse(json.loads(self.request["body"]))

    @property
    def parts(self) -> "Parts":
        from shared.llm.wires import WIRES

        return WIRES[self.request["wire"]].parts(json.loads(self.request["body"]))

    @property
    def heard(self) -> str:
        return self.conversation.text


class History:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events: list[Event] = []
        self.calls: list[Call] = []
        self._by_kind: dict[str, list[Event]] = {}
        self._by_number: dict[tuple[str, int], Call] = {}
        for event in events:
            self.add(event)

    def add(self, event: Event) -> None:
        self.events.append(event)
        self._by_kind.setdefault(event["kind"], []).append(event)
        if event["kind"] == "request":
            self.calls.append(Call(event))
            self._by_number[event["trial"], event["call"]] = self.calls[-1]
        elif event["kind"] == "reply" and (
            call := self._by_number.get((event["trial"], event["call"]))
        ):
            call.reply = event

    def of(self, kind: str) -> list[Event]:
        return self._by_kind.get(kind, [])

    def first(self, kind: str) -> Event | None:
        return next(iter(self.of(kind)), None)

    def trial(self, name: str) -> "History":
        return History(event for event in self.events if event["trial"] == name)

    def before(self, moment: Event) -> "History":
        return History(event for event in self.events if event["n"] < moment["n"])

    def after(self, moment: Event) -> "History":
        return History(event for event in self.events if event["n"] > moment["n"])

    def calls_by(self, role: str) -> list[Call]:
        return [call for call in self.calls if call.role == role]

    def effects(self, tool: str | None = None) -> list[Event]:
        return [effect for effect in self.of("effect") if tool in (None, effect["tool"])]

    @property
    def given(self) -> Event:
        """What the trial was set up with."""
        return self.of("trial")[0]

    @property
    def ending(self) -> Event:
        """How the run ended, last. Empty if we killed it first."""
        return next((event for event in reversed(self.events) if event["kind"] in ENDINGS), {})

    @property
    def answer(self) -> str | None:
        return self.ending.get("answer")

    @property
    def raised(self) -> str | None:
        """The error that the framework gave its caller."""
        return self.ending["error"] if self.ending.get("kind") == "failed" else None

    @property
    def request_bytes(self) -> int:
        return sum(call.request["bytes"] for call in self.calls)

    @property
    def spans(self) -> list[Event]:
        return [span for export in self.of("spans") for span in export["spans"]]
