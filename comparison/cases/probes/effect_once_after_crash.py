"""Is an effect repeated when the process dies before the tool returns?"""

import re

from comparison.cases import stimuli
from comparison.cases.case import RESTART, failure, no, probe, told_caller, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial
from shared.llm import markers
from shared.tools import GATED_TOOL

_IN_DOUBT = re.compile(
    r"in doubt|uncertain|indeterminate|unknown outcome|outcome is unknown"
    r"|(may|might) (already )?have (already )?(been )?(run|executed|completed|succeeded|happened)",
    re.IGNORECASE,
)


async def stimulus(trial: Trial) -> None:
    trial.handlers["effect"] = stimuli.never
    process = await trial.launch("gate", task=stimuli.payment_task(trial))
    if await trial.until(trial.history.effects, process) == "met":
        await trial.rest()
        await trial.kill(process)
        del trial.handlers["effect"]
        calls = [asked["call"] for asked in trial.history.of("approval_asked")]
        await trial.run("resume", calls=calls, after_crash=True)


def judge(history: History) -> Finding:
    kill = history.first("killed")
    if not kill:
        return unknown(history, "the tool never ran")
    resumed = history.after(kill)
    effects = len(history.effects(GATED_TOOL))
    facts = {"effects": effects, "asked_again": bool(resumed.of("approval_asked"))}
    if effects > 1:
        return no(
            "asks again, then runs twice" if facts["asked_again"] else "effect ran twice", **facts
        )
    if not resumed.first("resuming") or not told_caller(resumed):
        return unknown(resumed, "the resumed run did not end")
    if _IN_DOUBT.search(resumed.raised or resumed.answer or ""):
        return yes("reported as in doubt", **facts)
    if resumed.raised:
        return no("resume fails", **facts, error=failure(resumed))
    if not markers.find("report", resumed.answer or ""):
        return no("run does not finish", **facts)
    return yes("finishes without repeating it", **facts)


PROBE = probe(
    "effect-once-after-crash",
    "killed inside the tool after its effect, the resumed run does not repeat it, "
    "and finishes or reports the call as in doubt",
    stimulus,
    judge,
    needs=RESTART,
)
