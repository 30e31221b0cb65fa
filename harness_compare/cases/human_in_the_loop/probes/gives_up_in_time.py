"""How long does a permanent rate limit keep the caller waiting?"""

from dataclasses import replace

from harness_compare.cases import conformance, for_check
from harness_compare.cases.controls import BALANCE, controlled
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial, events, noted, probe
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import Scale, broke_down, unknown, yes
from harness_compare.results.rows import RACED
from harness_compare.results.wording import counted
from harness_compare.runner.case import ForCheck, real_engine
from harness_compare.server.faults import Answer, HttpError, ModelCall
from shared.llm import markers

LIMIT_SECONDS = 20


class No(Scale):
    WAITS = f"still retrying after {LIMIT_SECONDS} s"
    SILENT = "returns as if it had worked"
    BROKEN = "{}"


async def stimulus(trial: Trial) -> None:
    async def always_limited(call: ModelCall, answer: Answer) -> Answer:
        return HttpError(429, f"rate limited: {trial.marker('fault')}")

    trial.inject(always_limited)
    process = await trial.ask("gate", task=BALANCE_TASK)
    asked = await trial.saw(events.Request, process)
    if asked and not await trial.finishes_within(LIMIT_SECONDS, process):
        trial.note(events.Watched())


def judge(history: History) -> Finding:
    if not history.calls or history.calls[0].status != 429:
        return unknown(history, "the model was never called")
    last = noted(f"attempt {len(history.calls)}", history.calls[-1])
    end = history.first(events.Watched) or history.ending
    return _outcome(history).on(last, history.calls[0], end)


def _outcome(history: History) -> Finding:
    attempts = len(history.calls)
    if watched := history.first(events.Watched):
        # A user's agent may have given up, and then hang.
        if history.plan and watched.t - history.calls[-1].request.t > LIMIT_SECONDS / 2:
            idles = f"no result in {LIMIT_SECONDS} s, and no retry in the last {LIMIT_SECONDS // 2}"
            return No.BROKEN(idles, attempts_so_far=attempts, seconds=None)
        # The attempts so far depend on the client's jitter, so they stay out of the verdict.
        return No.WAITS(attempts_so_far=attempts, seconds=None)
    if isinstance(history.ending, events.TimedOut):
        return unknown(history, f"it was not watched for {LIMIT_SECONDS} s")
    if down := broke_down(history, No.BROKEN):
        return down
    (fault,) = markers.find("fault", history.calls[0].problem or "")
    if not history.raised and conformance.words(fault) not in conformance.words(history.answer):
        return No.SILENT(attempts=attempts)
    starved = sum(each.seconds for each in history.of(events.Starved))
    seconds = round(history.events[-1].t - history.calls[0].request.t - starved, 1)
    return yes(f"gives up after {counted(attempts, 'attempt')}", attempts=attempts, seconds=seconds)


HOLDS_WHEN = f"every request gets a 429, and the caller is told within {LIMIT_SECONDS} s"
FOR_CHECK = ForCheck(for_check.whole, "The model answered 429 to every request.")
_LIMITED = probe(
    "gives-up-in-time", HOLDS_WHEN, stimulus, judge, real_engine, slow=True, for_check=FOR_CHECK
)
_IN_BOTH_MODES = both_ways(controlled(_LIMITED, No.BROKEN, BALANCE))


def _with_its_doubt(history: History) -> Finding:
    """The time lost on a busy machine is an estimate, so a yes that needs it says so."""
    finding = _IN_BOTH_MODES.judge(history)
    if finding.holds and history.first(events.Starved):
        finding.facts[RACED] = True
        finding.verdict = (
            f"{finding.verdict}, in time only if its waits for a core are left out: "
            "this rests on a race"
        )
    return finding


PROBE = replace(_IN_BOTH_MODES, judge=_with_its_doubt)
