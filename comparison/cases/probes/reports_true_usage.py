"""Does the framework's token count match what was served?"""

from collections.abc import Callable

from comparison.cases import fan_out_record as record
from comparison.cases import stimuli
from comparison.cases.case import no, probe, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial

SUBTASKS = 3


async def stimulus(trial: Trial) -> None:
    await trial.run("metered_fan_out", task=stimuli.research_task(trial, SUBTASKS))


def judge(history: History) -> Finding:
    reported = history.ending.get("usage")
    if not reported or not record.synthesis(history):
        return unknown(history, "the fan-out did not finish")
    served = _total(history, lambda role: True)
    facts = {"served_tokens": sum(served.values()), "reported_tokens": sum(reported.values())}
    if reported == served:
        return yes("equals what was served", **facts)
    if reported == _total(history, lambda role: role != "worker"):
        return no("leaves out the workers", **facts)
    if facts["reported_tokens"] == 0:
        return no("reports none", **facts)
    return no(
        f"reports too {'few' if facts['reported_tokens'] < facts['served_tokens'] else 'many'}",
        **facts,
    )


def _total(history: History, counts: Callable[[str], bool]) -> dict[str, int]:
    usages = [call.reply["usage"] for call in history.calls if call.served and counts(call.role)]
    return {key: sum(usage[key] for usage in usages) for key in ("input_tokens", "output_tokens")}


PROBE = probe(
    "reports-true-usage",
    "the tokens that the framework reports equal those served, workers included",
    stimulus,
    judge,
)
