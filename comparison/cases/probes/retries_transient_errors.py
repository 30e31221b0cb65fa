"""Are a rate limit and an outage retried?"""

from comparison.cases import stimuli
from comparison.cases.case import count, no, probe, told_caller, unknown, yes
from comparison.evidence.history import History
from comparison.evidence.results import Fact, Finding
from comparison.running.trial import Trial
from shared.llm import markers
from shared.llm.faults import Answer, HttpError
from shared.llm.session import ModelCall

RETRY_AFTER = 2


async def stimulus(trial: Trial) -> None:
    faults = iter([HttpError(429, "rate limited", RETRY_AFTER), HttpError(503, "overloaded")])

    async def fail_twice(call: ModelCall, answer: Answer) -> Answer:
        return next(faults, answer)

    trial.session.intercept = fail_twice
    await trial.run("gate", task=stimuli.BALANCE_TASK)


def judge(history: History) -> Finding:
    calls = history.calls
    if not calls or calls[0].status != 429:
        return unknown(history, "the model was never called")
    attempts = next((n for n, call in enumerate(calls, 1) if call.served), len(calls))
    waited = calls[1].request["t"] - calls[0].reply["t"] if attempts > 1 else None
    obeyed = None if waited is None else waited >= RETRY_AFTER * 0.95
    facts: dict[str, Fact] = {"attempts": attempts, "obeys_retry_after": obeyed}
    if not told_caller(history):
        return unknown(history, "the run did not end")
    if markers.find("report", history.answer or ""):
        return yes(f"{attempts} attempts; {'obeys' if obeyed else 'ignores'} Retry-After", **facts)
    return no(f"gives up after {count(attempts, 'attempt')}", **facts)


PROBE = probe(
    "retries-transient-errors", "one 429 and one 503 are survived", stimulus, judge, slow=True
)
