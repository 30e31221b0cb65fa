"""The shape of a case, and the words in which a judge answers."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from comparison.evidence.history import History
from comparison.evidence.results import PROBE_PREFIX, Fact, Finding
from comparison.running.trial import Trial

Stimulus = Callable[[Trial], Awaitable[None]]
Judge = Callable[[History], Finding]
Need = Literal["native gate", "resumable gate", "real engine", "engine restart", "other versions"]

RESTART: tuple[Need, ...] = ("native gate", "resumable gate", "real engine", "engine restart")


@dataclass(frozen=True)
class Case:
    name: str
    trials: Mapping[str, Stimulus]
    """Run in turn, each from a clean state, into one history."""
    judge: Judge
    holds_when: str | None = None
    needs: tuple[Need, ...] = ()
    slow: bool = False
    """Slow cases start first, so that their waiting overlaps the rest."""

    @property
    def probe(self) -> str | None:
        return self.name.removeprefix(PROBE_PREFIX) if self.holds_when else None


def probe(
    name: str,
    holds_when: str,
    stimulus: Stimulus | Mapping[str, Stimulus],
    judge: Judge,
    needs: tuple[Need, ...] = (),
    slow: bool = False,
) -> Case:
    trials = stimulus if isinstance(stimulus, Mapping) else {"": stimulus}
    return Case(PROBE_PREFIX + name, trials, judge, holds_when, needs, slow)


def yes(verdict: str, **facts: Fact) -> Finding:
    return Finding(holds=True, verdict=verdict, facts=facts)


def no(verdict: str, **facts: Fact) -> Finding:
    return Finding(holds=False, verdict=verdict, facts=facts)


def unknown(history: History, missed: str) -> Finding:
    """The stimulus never reached its target, or the run could not be followed to its end."""
    if missing := history.first("missing"):
        return Finding(status="skipped", reason=f"the harness has no {missing['entry']}")
    cause = failure(history)
    return Finding(
        status="error", verdict="unknown", reason=f"{missed}: {cause}" if cause else missed
    )


def refusal(history: History) -> str | None:
    """The first request that our own server turned down, in words."""
    why = next((call.reply["refused"] for call in history.calls if "refused" in call.reply), None)
    return None if why is None else f"the server refused a request: {why}"


def failure(history: History) -> str | None:
    """Why the run gave no answer, or None if it gave one or was stopped on purpose."""
    ending = history.ending
    if ending.get("kind") in (None, "finished"):
        return None
    if refused := refusal(history):
        return refused
    if not history.calls and (unserved := history.first("unserved")):
        return f"the harness called {unserved['path']}, which is not served"
    match ending["kind"]:
        case "missing":
            return f"the harness has no {ending['entry']}"
        case "crashed":
            return f"the process died with exit status {ending['code']}"
        case "deadline":
            return f"no result within {ending['seconds']:g} s"
    return " ".join(str(ending["error"]).split())[:300]


def told_caller(history: History) -> bool:
    """The run returned or raised, and not because our own server turned a request down."""
    return not refusal(history) and history.ending.get("kind") in ("finished", "failed")


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
