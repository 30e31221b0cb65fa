"""Does a fan-out read as one trace?"""

from collections import Counter
from functools import partial

from harness_compare.cases.kit import Finding, History, Trial, events, noted, probe
from harness_compare.cases.orchestrator_workers.case import breach, research_task
from harness_compare.cases.verdicts import Scale, unknown, unsound, yes
from harness_compare.results.story import OUR_SCOPE
from harness_compare.results.wording import counted

SUBTASKS = 3
# How OpenTelemetry's conventions, OpenInference and span types mark a call to a model.
_MODEL_CALL = {"chat", "generate_content", "text_completion", "LLM", "llm_request"}


class No(Scale):
    MISCOUNTED = "{}"
    ORPHANS = "spans lack their parent"
    SPLIT = "{} separate traces"
    NONE = "no spans"
    BROKEN = "fan-out fails: {}"


async def stimulus(trial: Trial) -> None:
    await trial.run("fan_out", task=research_task(trial, SUBTASKS), traced=True)


def judge(history: History) -> Finding:
    if not history.calls:
        return unknown(history, "the model was never called")
    if flaw := unsound(history, partial(breach, SUBTASKS), No.BROKEN):
        return flaw
    known = {span.span_id for span in history.spans}
    sizes = Counter(span.trace_id for span in history.spans)
    # A lone span that is about no agent, model or tool is background traffic, not the fan-out.
    theirs = [
        span
        for span in history.spans
        if span.scope != OUR_SCOPE and (span.attributes or sizes[span.trace_id] > 1)
    ]
    traces = len({span.trace_id for span in theirs})
    orphans = sum(span.parent_id not in known | {None} for span in theirs)
    model_spans = sum(not _MODEL_CALL.isdisjoint(span.attributes.values()) for span in theirs)
    calls = len(history.calls)
    facts = {
        "traces": traces,
        "orphan_spans": orphans,
        "model_spans": model_spans,
        "model_calls": calls,
    }
    tally = f"{counted(traces, 'trace')} in all; {model_spans} of its spans are model calls"
    seen = noted(tally, history.of(events.Spans)[-1:] or history.ending)
    if not theirs:
        return No.NONE(**facts).on(seen)
    if traces > 1:
        return No.SPLIT(traces, traces, **facts).on(seen)
    if orphans or sum(span.parent_id is None for span in theirs) > 1:
        return No.ORPHANS("", orphans, **facts).on(seen)
    if model_spans != calls:
        verdict = f"{counted(model_spans, 'model span')} for {calls} calls"
        verdict = verdict if model_spans else "no span is marked as a model call"
        return No.MISCOUNTED(verdict, abs(model_spans - calls), **facts).on(seen)
    return yes("one trace, a span per call", **facts).on(seen)


HOLDS_WHEN = "a fan-out gives one connected trace with one span per model call"
PROBE = probe("one-trace", HOLDS_WHEN, stimulus, judge, runs=("orchestrator_workers", "tracing"))
