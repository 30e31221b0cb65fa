"""Are a rate limit and an outage retried?"""

from harness_compare.cases import conformance, for_check, planned
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial, probe
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import Scale, told_caller, unknown, unsound, yes
from harness_compare.results.rows import Fact
from harness_compare.results.wording import counted
from harness_compare.runner.case import ForCheck
from harness_compare.server.faults import Answer, HttpError, ModelCall
from harness_compare.server.script import is_answer
from shared.llm.conversation import Reply

# Longer than the first back-off of common clients, which would pass for obeying it.
RETRY_AFTER = 3


class No(Scale):
    GIVES_UP = "gives up after {}"
    BROKEN = "{}"


async def stimulus(trial: Trial) -> None:
    at_first = iter([HttpError(429, "rate limited", RETRY_AFTER), HttpError(503, "overloaded")])
    # A retry of the whole run would repeat the tool.
    after_the_tool = iter([HttpError(503, "overloaded")])

    async def fail(call: ModelCall, answer: Answer) -> Answer:
        acted: object = trial.history.effects()
        if trial.history.plan:
            if call.asker.role != "clerk":
                return answer
            called = any(each.answer.tool_calls for each in trial.history.calls)
            acted = called and isinstance(answer, Reply) and is_answer(answer)
        return next(after_the_tool if acted else at_first, answer)

    trial.inject(fail)
    await trial.run("gate", task=BALANCE_TASK)


def judge(history: History) -> Finding:
    calls = history.calls_by("clerk") if history.plan else history.calls
    if not calls or not calls[0].reply or calls[0].status != 429:
        return unknown(history, "the model was never called")
    attempts = next((n for n, call in enumerate(calls, 1) if call.served), len(calls))
    obeyed = calls[1].request.t - calls[0].reply.t >= RETRY_AFTER * 0.95 if attempts > 1 else None
    facts: dict[str, Fact] = {"attempts": attempts, "obeys_retry_after": obeyed}
    errors = [call for call in calls if not call.served]
    seen = errors[:3], history.ending
    if told_caller(history) and not any(call.served for call in calls):
        return No.GIVES_UP(counted(attempts, "attempt"), -attempts, **facts).on(seen)
    if history.finished and planned.skipped_a_question(history):
        return No.BROKEN("goes on to its next question without an answer", **facts).on(seen)
    if flaw := unsound(history, conformance.balance_breach, No.BROKEN, **facts):
        return flaw.on(errors[-1])
    verdict = f"succeeds on attempt {attempts}; {'obeys' if obeyed else 'ignores'} Retry-After"
    return yes(verdict, **facts).on(seen)


HOLDS_WHEN = (
    "it retries after a 429 and a 503, and after another 503 once a tool has run, without running "
    "the tool again"
)
FOR_CHECK = ForCheck(
    for_check.whole, "The model answered 429, then 503, and 503 again after the tools had run."
)
PROBE = both_ways(
    probe("retries-transient-errors", HOLDS_WHEN, stimulus, judge, slow=True, for_check=FOR_CHECK)
)
