"""The scorecard's facts. To add one, write a function and list it under the fact's name.

It returns one value, or a list of samples, of which the median and the spread are kept. What is
missing raises `NotMeasured`, so it can never pass for a zero.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import takewhile

from harness_compare.cases import DEFAULT_PATTERNS, conformance, patterns
from harness_compare.cases.harness_files import own_code, pattern_code
from harness_compare.cases.orchestrator_workers import record
from harness_compare.cases.pattern import Pattern
from harness_compare.cases.scorecard import laps, prices, source
from harness_compare.cases.scorecard.footprint import Footprint, NotMeasured
from harness_compare.catalog.harnesses import Harness
from harness_compare.results import events
from harness_compare.results.history import History
from harness_compare.results.rows import Fact
from shared.llm.conversation import Conversation, byte_length, compact_json

Value = Fact | Sequence[float]
BUSY_FROM = 1.4
"""With this `laps.slowdown` or more, nothing is timed."""


def from_history(price_as: str) -> dict[str, Callable[[History], Value]]:
    return {
        "fan_out": lambda history: record.shape(laps.every_lap(history)[0]),
        "model_calls": _per_lap(lambda lap: len(lap.calls)),
        "wire": lambda history: history.wire,
        "request_bytes": _per_lap(lambda lap: lap.request_bytes),
        "prompt_bytes": _per_lap(partial(_bytes_of, _prompt)),
        "tool_schema_bytes": _per_lap(partial(_bytes_of, _schemas)),
        "history_bytes": _per_lap(partial(_bytes_of, _history)),
        "cost_usd": _per_lap(partial(_cost_usd, price_as)),
        "latency_ms": lambda h: [
            _milliseconds(lap) for run in _undisturbed(h) for lap in laps.every_lap(run)
        ],
        "import_ms": _import_ms,
        "peak_rss_mb": lambda h: [round(m.peak_bytes / 1e6) for m in _timed(h).of(events.Memory)],
        "executed_lines": _executed_lines,
        "unseen_programs": _unseen_programs,
    }


def of_one_task(price_as: str) -> dict[str, Callable[[History], Value]]:
    """For each pattern besides the fan-out."""
    parts = (_prompt, _schemas, _history)
    return {
        "model_calls": lambda task: len(task.calls),
        "content_bytes": lambda task: sum(_bytes_of(part, task) for part in parts),
        "cost_usd": partial(_cost_usd, price_as),
    }


def _per_lap(measure: Callable[[History], float]) -> Callable[[History], Value]:
    return lambda history: list(map(measure, laps.every_lap(history)))


def _bytes_of(part: Callable[[Conversation], list[str]], lap: History) -> int:
    """Of the conversation and not of the request, so that they are the same on any API."""
    return sum(byte_length(text) for call in lap.calls for text in part(call.conversation))


def _prompt(conversation: Conversation) -> list[str]:
    opening = takewhile(lambda message: message.role != "assistant", conversation.messages)
    return [message.content for message in opening]


def _history(conversation: Conversation) -> list[str]:
    return [message.content for message in conversation.messages[len(_prompt(conversation)) :]]


def _schemas(conversation: Conversation) -> list[str]:
    tools = [[tool.name, tool.description, tool.parameters] for tool in conversation.tools]
    return list(map(compact_json, filter(None, [*tools, conversation.response_schema])))


def _cost_usd(price_as: str, lap: History) -> float:
    replies = [call.reply for call in lap.calls if call.reply and call.served]
    if not all(reply.usage for reply in replies):
        raise NotMeasured("the endpoint's token counts are missing or do not add up")
    if not prices.is_priced(price_as):
        raise NotMeasured(f"no price is known for {price_as}: give --price-as")
    costs = (
        prices.cost_usd(price_as, reply.usage, reply.cached_tokens, reply.cache_write_tokens)
        for reply in replies
        if reply.usage
    )
    return round(sum(costs), 8)


def _timed(history: History) -> History:
    if not history.given.real_engine:
        raise NotMeasured("no timing is taken from a stand-in engine")
    if history.given.users_engine:
        raise NotMeasured("the processes of your own engine cannot be measured")
    return history


def _undisturbed(history: History) -> list[History]:
    """The repeats during which the machine was otherwise idle."""
    trials = laps.timed_trials(_timed(history))
    if idle := [each for each in trials if each.of(events.Memory)[0].slowdown < BUSY_FROM]:
        return idle
    raise NotMeasured("the machine was busy with other work")


def _milliseconds(lap: History) -> int:
    return round((lap.events[-1].t - lap.of(events.Launched)[0].t) * 1000)


def _import_ms(history: History) -> list[int]:
    launches = [trial.of(events.Launched)[0] for trial in _undisturbed(history)]
    return [round(each.import_seconds * 1000) for each in launches if each.import_seconds]


def _executed_lines(history: History) -> int:
    trial = history.trial(laps.LINES)
    if not trial.finished:
        raise NotMeasured(f"the counting pass failed: {conformance.broke_off(trial)}")
    if trial.finished.executed_lines is None:
        raise NotMeasured("its manifest names no package")
    return trial.finished.executed_lines


def _unseen_programs(history: History) -> str:
    """Programs other than Python that did part of the work, out of `executed_lines`' sight."""
    names = {name for memory in history.of(events.Memory) for name in memory.programs}
    return ", ".join(sorted(name for name in names if not name.lower().startswith("python")))


def _in_code(count: Callable[..., int], harness: Harness, pattern: Pattern | None = None) -> int:
    if pattern and harness.is_remedy:
        raise NotMeasured("a remedy's lines are not split by pattern")
    files = pattern_code(harness, pattern) if pattern else own_code(harness, DEFAULT_PATTERNS)
    if not files:
        raise NotMeasured(f"it has no {pattern.name if pattern else 'pattern files'}")
    try:
        return count(files)
    except (SyntaxError, ValueError) as error:
        raise NotMeasured("its source does not parse") from error


def _services(harness: Harness) -> str:
    return ", ".join(harness.manifest.services) or "none"


FROM_HARNESS: dict[str, Callable[[Harness], Value]] = {
    "own_lines": partial(_in_code, source.code_lines),
    "prose_places": partial(_in_code, source.prose_places),
    "services": _services,
    **{
        f"{each.section}_lines": partial(_in_code, source.code_lines, pattern=each)
        for each in patterns()
    },
}
FROM_FOOTPRINT: dict[str, Callable[[Footprint], Value]] = {
    "packages": lambda footprint: len(footprint.distributions),
    "install_mb": Footprint.megabytes,
    "python_range": Footprint.python_range,
    "licence": Footprint.licence,
}
