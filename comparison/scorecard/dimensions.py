"""The scorecard's facts. To add one, write a function here: its name is the fact's.

It returns one value, or a list of samples, of which the median and the spread are kept.
"""

from collections.abc import Callable, Sequence

from comparison.cases import contract, fan_out_record
from comparison.evidence.results import Fact
from comparison.scorecard import case, footprint, prices, source
from comparison.scorecard.subject import NotMeasured, Subject
from shared.llm.conversation import byte_length, compact_json

Dimension = Callable[[Subject], Fact | Sequence[float]]
DIMENSIONS: list[Dimension] = []


def dimension(measure: Dimension) -> Dimension:
    DIMENSIONS.append(measure)
    return measure


@dimension
def fan_out(subject: Subject) -> str | None:
    return fan_out_record.shape(subject.laps[0])


@dimension
def model_calls(subject: Subject) -> list[int]:
    return [len(lap.calls) for lap in subject.laps]


@dimension
def request_bytes(subject: Subject) -> list[int]:
    return [lap.request_bytes for lap in subject.laps]


@dimension
def prompt_bytes(subject: Subject) -> list[int]:
    return _part_bytes(subject, "prompt")


@dimension
def tool_schema_bytes(subject: Subject) -> list[int]:
    return _part_bytes(subject, "tool_schemas")


@dimension
def history_bytes(subject: Subject) -> list[int]:
    return _part_bytes(subject, "history")


@dimension
def cost_usd(subject: Subject) -> list[float]:
    usages = [[call.reply["usage"] for call in lap.calls if call.served] for lap in subject.laps]
    if not all(map(all, usages)):
        raise NotMeasured("the endpoint gave no token counts")
    if not prices.is_priced(subject.price_as):
        raise NotMeasured(f"no price is known for {subject.price_as}: give --price-as")
    return [round(sum(prices.cost_usd(subject.price_as, **u) for u in lap), 8) for lap in usages]


@dimension
def latency_ms(subject: Subject) -> list[int]:
    laps = [lap for trial in case.timed_trials(subject.timed) for lap in case.laps(trial)]
    return [round((lap.ending["t"] - lap.of("launched")[0]["t"]) * 1000) for lap in laps]


@dimension
def import_ms(subject: Subject) -> list[int]:
    launches = [trial.of("launched")[0] for trial in case.timed_trials(subject.timed)]
    return [round(launch["import_seconds"] * 1000) for launch in launches]


@dimension
def peak_rss_mb(subject: Subject) -> list[int]:
    return [round(memory["peak_bytes"] / 1e6) for memory in subject.timed.of("memory")]


@dimension
def own_lines(subject: Subject) -> int:
    return source.code_lines(subject.files)


@dimension
def executed_lines(subject: Subject) -> int:
    trial = subject.history.trial(case.LINES)
    if not subject.harness.manifest.packages:
        raise NotMeasured("its manifest names no package")
    if "executed_lines" not in trial.ending:
        raise NotMeasured(f"the counting pass failed: {contract.broke_off(trial)}")
    return int(trial.ending["executed_lines"])


@dimension
def unseen_programs(subject: Subject) -> str:
    """Programs other than Python that did part of the work, out of `executed_lines`' sight."""
    names = {name for memory in subject.history.of("memory") for name in memory["programs"]}
    return ", ".join(sorted(name for name in names if not name.lower().startswith("python")))


@dimension
def prose_places(subject: Subject) -> int:
    try:
        return source.prose_places(subject.files)
    except (SyntaxError, ValueError) as error:
        raise NotMeasured("its source does not parse") from error


@dimension
def packages(subject: Subject) -> int:
    return len(subject.distributions)


@dimension
def install_mb(subject: Subject) -> float:
    return footprint.megabytes(list(subject.distributions.values()))


@dimension
def python_range(subject: Subject) -> str | None:
    return next(iter(subject.framework.metadata.get_all("Requires-Python") or []), None)


@dimension
def licence(subject: Subject) -> str:
    if (stated := footprint.licence(subject.framework)) is None:
        raise NotMeasured("its package metadata names none")
    return stated


@dimension
def services(subject: Subject) -> str:
    real = [engine for engine in subject.harness.manifest.engines if engine.real]
    return ", ".join(name for engine in real for name in engine.service_names) or "none"


def _part_bytes(subject: Subject, part: str) -> list[int]:
    return [
        sum(byte_length(compact_json(v)) for call in lap.calls for v in getattr(call.parts, part))
        for lap in subject.laps
    ]
