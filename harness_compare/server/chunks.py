"""A reply as the chunks of a stream, free of any wire format."""

from dataclasses import dataclass, field, replace

from shared.llm.conversation import Reply, ToolCall


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class CallStart:
    index: int
    """The call's place among the reply's calls."""
    id: str
    name: str


@dataclass(frozen=True)
class Arguments:
    index: int
    text: str
    last: bool = False
    """The call ends here. Otherwise it stays open until the finish."""


@dataclass(frozen=True)
class Finish:
    cut: bool = False


@dataclass(frozen=True)
class Garbage:
    """An event in the wire's own framing that holds broken JSON."""


@dataclass(frozen=True)
class Drop:
    """The connection breaks."""


Piece = Text | CallStart | Arguments
Chunk = Piece | Finish | Garbage | Drop


def chunks_of(reply: Reply) -> list[Chunk]:
    return [*pieces_of(reply), Finish(reply.cut)]


def pieces_of(reply: Reply) -> list[Piece]:
    """The text and each call's arguments come in two pieces."""
    pieces: list[Piece] = [Text(half) for half in _halves(reply.text) if reply.text]
    for index, call in enumerate(reply.tool_calls):
        start, end = _halves(call.arguments)
        broke_off = reply.cut and index == len(reply.tool_calls) - 1
        pieces.append(CallStart(index, call.id, call.name))
        pieces += [Arguments(index, start), Arguments(index, end, last=not broke_off)]
    return pieces


def in_halves(reply: Reply) -> tuple[list[Chunk], list[Chunk]]:
    """A reply's chunks, split in the middle of its text, or else of its first call."""
    chunks = chunks_of(reply)
    at = next((n for n, chunk in enumerate(chunks, 1) if isinstance(chunk, Text | Arguments)), 0)
    return chunks[:at], chunks[at:]


def _halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


@dataclass
class Transcript:
    """What the chunks so far add up to."""

    text: str = ""
    calls: dict[int, ToolCall] = field(default_factory=dict)
    garbled: bool = False
    end: Finish | Drop | None = None

    def add(self, chunk: Chunk) -> None:
        match chunk:
            case Text():
                self.text += chunk.text
            case CallStart():
                self.calls[chunk.index] = ToolCall(chunk.id, chunk.name, "")
            case Arguments():
                call = self.calls[chunk.index]
                self.calls[chunk.index] = replace(call, arguments=call.arguments + chunk.text)
            case Garbage():
                self.garbled = True
            case _:
                self.end = chunk

    @property
    def reply(self) -> Reply:
        return Reply(self.text, tuple(self.calls.values()), self.end == Finish(cut=True))
