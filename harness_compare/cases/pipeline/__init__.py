"""The pattern `pipeline`: a writer and a reviewer work in turn, until a draft is approved."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from harness_compare.cases.pattern import Declaration, Pattern, fact
from harness_compare.results.document import HarnessInfo
from harness_compare.results.rows import Result
from harness_compare.results.wording import DECLARED, figure

_OWNERS = {"framework": "framework", "caller": "your code"}


class Pipeline(Declaration):
    loop: Literal["framework", "caller", "model"]
    """Who sends a draft back."""

    def described(self) -> dict[str, str]:
        return {"loop": self.loop}


def _owner(info: HarnessInfo, rows: list[Result]) -> str | None:
    """That it is the model is seen. Which code it is can only be declared."""
    if rows[0].facts.get("editor_calls") is None:
        return None
    declared = _OWNERS.get(info.declared("loop"), "code")
    return "model" if rows[0].facts["editor_calls"] else declared + DECLARED


def _sees(role: str, _: HarnessInfo, rows: list[Result]) -> str | None:
    if (seen := rows[0].facts.get(f"{role}_sees")) is None:
        return None
    return str(seen).replace("old ", "").replace("task, draft, review", "all three")


def _steps(info: HarnessInfo, rows: list[Result]) -> Iterator[tuple[str, str]]:
    facts = rows[0].facts
    yield f"mechanism{DECLARED}", info.declared("pipeline")
    yield "loop", f"drafts are sent back by: {_owner(info, rows)}"
    for role in ("writer", "reviewer"):
        sizes = " → ".join(figure(facts.get(f"{role}_{n}_bytes")) for n in ("first", "last"))
        yield role, f"{sizes} bytes; the second time it also sees: {facts.get(f'{role}_sees')}"


PATTERN = Pattern(
    name="pipeline",
    title="Pipeline",
    section="pipeline",
    declaration=Pipeline,
    columns=lambda _: {
        "loop": _owner,
        "writer sees": partial(_sees, "writer"),
        "reviewer sees": partial(_sees, "reviewer"),
        "growth": fact("growth_bytes"),
        "calls": fact("model_calls"),
        "bytes": fact("request_bytes"),
    },
    legend=lambda _: (
        "loop: who sends a draft back. sees: which of the task, the first draft and its review "
        "that role is sent in the second round; the writer always gets the review. growth: how "
        "many more bytes the second round sends than the first."
    ),
    steps=_steps,
    tabled=("loop", "writer", "reviewer"),
)
