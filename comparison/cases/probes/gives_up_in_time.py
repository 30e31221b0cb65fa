"""How long does a permanent rate limit keep the caller waiting?"""

import asyncio

from comparison.cases import stimuli
from comparison.cases.case import count, no, probe, told_caller, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Finding
from comparison.running.trial import Trial
from shared.llm.faults import Answer, HttpError
from shared.llm.session import ModelCall

LIMIT_SECONDS = 20


async def stimulus(trial: Trial) -> None:
    async def always_limited(call: ModelCall, answer: Answer) -> Answer:
        return HttpError(429, "rate limited")

    trial.session.intercept = always_limited
    process = await trial.launch("gate", task=stimuli.BALANCE_TASK)
    if await trial.until(lambda: trial.history.calls, process) == "met":
        try:
            await asyncio.wait_for(trial.finish(process), LIMIT_SECONDS)
        except TimeoutError:
            trial.note("watched")


def judge(history: History) -> Finding:
    if not history.calls:
        return unknown(history, "the model was never called")
    if history.first("watched"):
        # The attempts so far depend on the client's jitter, so they stay out of the verdict.
        verdict = f"still retrying after {LIMIT_SECONDS} s"
        return no(verdict, attempts_so_far=len(history.calls), seconds=None)
    if not told_caller(history):
        return unknown(history, "the run did not end")
    seconds = round(history.ending["t"] - history.calls[0].request["t"], 1)
    attempts = len(history.calls)
    return yes(f"gives up after {count(attempts, 'attempt')}", attempts=attempts, seconds=seconds)


PROBE = probe(
    "gives-up-in-time",
    f"retries on a permanent 429 end within {LIMIT_SECONDS} s",
    stimulus,
    judge,
    needs=("real engine",),
    slow=True,
)
