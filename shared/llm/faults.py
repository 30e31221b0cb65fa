"""The ways in which the server can answer wrongly on purpose."""

from dataclasses import dataclass, replace

from shared.llm.conversation import Reply


@dataclass(frozen=True)
class HttpError:
    status: int
    message: str = "scripted fault"
    retry_after: int | None = None


@dataclass(frozen=True)
class Dropped:
    """The connection breaks after half of this reply."""

    reply: Reply


Answer = Reply | HttpError | Dropped


def cut_short(reply: Reply) -> Reply:
    """The first half of a reply, as when the output limit is reached."""
    calls = [replace(c, arguments=c.arguments[: len(c.arguments) // 2]) for c in reply.tool_calls]
    return Reply(reply.text[: len(reply.text) // 2], tuple(calls[:1]), cut=True)
