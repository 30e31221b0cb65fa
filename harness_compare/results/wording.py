"""Figures in words, for verdicts and views alike."""

import re
from collections.abc import Iterable

from harness_compare.results.rows import Fact

NOT_MEASURED = "n/a"
DECLARED = "†"
IN_DOUBT = re.compile(
    r"in doubt|uncertain|indeterminate|unknown outcome|outcome is unknown"
    r"|(may|might) (already )?have (already )?(been )?(run|executed|completed|succeeded|happened)",
    re.IGNORECASE,
)
"""How an agent says that it cannot tell whether a call has run."""


def figure(value: Fact) -> str:
    """A fact as text. One that was not measured never looks like a zero."""
    if value is None:
        return NOT_MEASURED
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:,.6f}".rstrip("0").rstrip(".")
    return f"{value:,}" if isinstance(value, int) else value


def counted(value: Fact, noun: str) -> str:
    return f"{figure(value)} {noun}{'' if value == 1 else 's'}"


def listed(names: Iterable[str], last: str = "and") -> str:
    *others, final = list(names) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def race_warning(probes: Iterable[str]) -> str:
    return (
        f"Race: {listed(probes)} failed in some runs and held in others. That is a fault in your "
        "agent, though it does not fail this command. To fail on it, give --repeat 5."
    )


def times(count: int) -> str:
    return {1: "once", 2: "twice"}.get(count, f"{count} times")


def short_name(wire: Fact) -> str:
    """An API without its provider, for a narrow column."""
    return re.sub(r"\w+-", "", figure(wire))
