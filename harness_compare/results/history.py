"""What the server saw during one case. Judges read this and nothing else."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

from harness_compare.results import events
from harness_compare.results.events import Event
from harness_compare.results.plan import Plan
from harness_compare.server.wires import WIRES, whole_object
from shared.contract import PendingCall
from shared.llm import markers
from shared.llm.conversation import Conversation, Reply
from shared.tools import GATED_TOOL

E = TypeVar("E", bound=Event)


@dataclass
class Call:
    """A model request, with its reply once there is one."""

    request: events.Request
    reply: events.Response | None = None

    @property
    def n(self) -> int:
        return self.request.n

    @property
    def status(self) -> int | None:
        return self.reply.status if self.reply else None

    @property
    def served(self) -> bool:
        if self.reply is None or self.reply.status != 200:
            return False
        return not (self.reply.dropped or self.reply.unfinished or self.reply.garbled)

    @property
    def answer(self) -> Reply:
        return (
            Reply(self.reply.text, self.reply.tool_calls, self.reply.cut) if self.reply else Reply()
        )

    @property
    def problem(self) -> str | None:
        return self.reply.refused or self.reply.error if self.reply else None

    @property
    def conversation(self) -> Conversation:
        body = self.request.whole_body or self.request.body
        return WIRES[self.request.wire].parse(json.loads(body)) if body else Conversation(())

    @property
    def heard(self) -> str:
        return self.conversation.text

    def is_shown_in(self, text: str) -> bool:
        """Whether the text holds the token of this report, however it is wrapped or boxed."""
        tokens = markers.find("report", self.answer.content) if self.served else []
        return any(token.replace("-", "") in "".join(filter(str.isalnum, text)) for token in tokens)


class History:
    def __init__(self, recorded: Iterable[Event] = (), plan: Plan | None = None) -> None:
        self.plan = plan
        """None for a harness."""
        self.events: list[Event] = []
        self.calls: list[Call] = []
        self.ending: events.Ending | None = None
        """How the run ended, last. None if we killed it first."""
        self._by_kind: dict[str, list[Any]] = defaultdict(list)
        self._by_trial: dict[str, list[Event]] = defaultdict(list)
        self._by_number: dict[tuple[str, int], Call] = {}
        for event in recorded:
            self.add(event)

    def add(self, event: Event) -> None:
        self.events.append(event)
        self._by_kind[event.kind].append(event)
        self._by_trial[event.trial].append(event)
        match event:
            case events.Request():
                self.calls.append(Call(event))
                self._by_number[event.trial, event.call] = self.calls[-1]
            case events.Response() if call := self._by_number.get((event.trial, event.call)):
                call.reply = event
            case events.Given():
                self.plan = event.plan
            case events.Ending():
                self.ending = event

    def of(self, kind: type[E]) -> list[E]:
        return self._by_kind[kind.kind]

    def first(self, kind: type[E]) -> E | None:
        return next(iter(self.of(kind)), None)

    def trial(self, name: str) -> "History":
        return History(self._by_trial.get(name, ()))

    def before(self, moment: Event | None) -> "History":
        """All of it, if that moment never came."""
        return History((e for e in self.events if not moment or e.n < moment.n), self.plan)

    def after(self, moment: Event) -> "History":
        return History((event for event in self.events if event.n > moment.n), self.plan)

    def calls_by(self, role: str) -> list[Call]:
        return [call for call in self.calls if call.request.role == role]

    @property
    def leading_calls(self) -> list[Call]:
        """Those of the one agent that has the tools, and so none for a title or a summary."""
        return [call for call in self.calls if call.request.role in ("clerk", "assistant")]

    def effects(self, tool: str | None = None) -> list[events.Effect]:
        return [effect for effect in self.of(events.Effect) if tool in (None, effect.tool)]

    def latest_asks(self) -> Iterator[PendingCall]:
        """The tool calls that the model made, the last one first."""
        for call in reversed(self.calls):
            for made in reversed(call.answer.tool_calls if call.served else ()):
                yield PendingCall(made.id, made.name, whole_object(made.arguments) or {})

    def at_stake(self, call: PendingCall) -> bool:
        """Whether the case is about this call, whose name a framework may have prefixed."""
        if not self.plan:
            return call.tool.endswith(GATED_TOOL)
        return self.plan.focus in (None, self.plan.place_of(call))

    @property
    def payments(self) -> list[events.Effect]:
        """The effects of the call that the case is about."""
        if not self.plan:
            return self.effects(GATED_TOOL)
        return [effect for effect in self.effects() if self.plan.focus in (None, effect.call)]

    @property
    def tool_runs(self) -> list[events.Effect | events.ToolRan]:
        """Of the call that the case is about, with or without an effect. For a harness, of any."""
        focus = self.plan.focus if self.plan else None
        runs: list[events.Effect | events.ToolRan] = [*self.effects(), *self.of(events.ToolRan)]
        return [run for run in runs if focus in (None, run.call)]

    @property
    def given(self) -> events.Given:
        return self.of(events.Given)[0]

    @property
    def task(self) -> str:
        return str(self.of(events.Launched)[0].arguments["task"])

    @property
    def finished(self) -> events.Finished | None:
        return self.ending if isinstance(self.ending, events.Finished) else None

    @property
    def answer(self) -> str:
        return (self.finished and self.finished.answer) or ""

    @property
    def raised(self) -> str | None:
        """The error that the framework gave its caller."""
        return self.ending.error if isinstance(self.ending, events.Failed) else None

    @property
    def wire(self) -> str | None:
        return ", ".join(sorted({call.request.wire for call in self.calls})) or None

    @property
    def streams(self) -> bool:
        return any(call.request.streamed for call in self.calls)

    @property
    def request_bytes(self) -> int:
        return sum(call.request.bytes for call in self.calls)

    @property
    def spans(self) -> list[events.ExportedSpan]:
        return [span for export in self.of(events.Spans) for span in export.spans]
