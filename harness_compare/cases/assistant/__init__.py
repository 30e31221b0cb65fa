"""The pattern `assistant`: turns of one stored conversation, streamed, with a dozen tools."""

from collections.abc import Iterator
from typing import Literal

from harness_compare.cases.pattern import Declaration, Pattern, fact
from harness_compare.results.document import HarnessInfo
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED, counted, figure

TURNS = 4
_KEEPERS = {"framework": "the framework", "caller": "your code"}


class Assistant(Declaration):
    store: Literal["framework", "caller"]
    """Who keeps the conversation between turns."""

    def described(self) -> dict[str, str]:
        return {"assistant_store": self.store}


def _steps(info: HarnessInfo, rows: list[Result]) -> Iterator[tuple[str, str]]:
    facts = rows[0].facts
    keeper = _KEEPERS.get(info.declared("assistant_store"), "nothing")
    yield f"mechanism{DECLARED}", f"{info.declared('assistant')}; {keeper} stores the conversation"
    schemas = f"{figure(facts.get('tool_schema_bytes'))} bytes of schemas in each request"
    yield "tools", f"{counted(facts.get('tools_offered'), 'tool')}, {schemas}"
    sizes = (figure(facts.get(f"turn_{n + 1}_bytes")) for n in range(TURNS))
    yield (
        "turns",
        f"{counted(facts.get('model_calls'), 'model call')}; bytes by turn: {' → '.join(sizes)}",
    )
    yield "history", f"the last turn sends {facts.get('history_kept')}"
    streams = "streamed" if facts.get("streamed") else "not streamed"
    yield "progress", f"{streams}; the caller gets: {facts.get('progress')}"


PATTERN = Pattern(
    name="assistant",
    title="Assistant",
    section="assistant",
    declaration=Assistant,
    columns=lambda _: {
        **{f"turn {n + 1}": fact(f"turn_{n + 1}_bytes") for n in range(TURNS)},
        "schemas": fact("tool_schema_bytes"),
        "progress": fact("progress"),
    },
    legend=lambda _: (
        "turn 1 to 4: the bytes sent to the model in that turn. The first three use tools, and the "
        "last is in a new process. schemas: the bytes of tool schemas in each request. progress: "
        "what the caller sees before the answer."
    ),
    steps=_steps,
    tabled=("tools", "turns"),
)
