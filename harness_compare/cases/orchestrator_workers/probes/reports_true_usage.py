"""Does the framework's token count match what was served?"""

import secrets
from collections.abc import Callable
from dataclasses import astuple

from harness_compare.cases.controls import Control, controlled
from harness_compare.cases.kit import Finding, History, Trial, noted, probe
from harness_compare.cases.orchestrator_workers import record
from harness_compare.cases.orchestrator_workers.case import research_task
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import Scale, Why, unknown, unsound, yes
from shared import prompts
from shared.contract import Usage

SUBTASKS = 3


class No(Scale):
    WRONG = "reports too {} tokens"
    NO_WORKERS = "leaves out the workers' tokens"
    NONE = "reports no tokens"
    BROKEN = "{}"


async def stimulus(trial: Trial) -> None:
    await trial.run("metered_fan_out", task=research_task(trial, SUBTASKS))


async def another_size(trial: Trial) -> None:
    """The fake's counts repeat from run to run, so a fixed figure could match them."""
    topic = "tides " * (1 + secrets.randbelow(200))
    await trial.run("metered_fan_out", task=prompts.research_task(topic, SUBTASKS + 1))


def judge(history: History) -> Finding:
    if not history.calls_by("worker"):
        return unknown(history, "no worker ran")
    if flaw := unsound(history, _unfinished, No.BROKEN):
        return flaw
    reported, served = _reported(history), _total(history, lambda role: True)
    facts = {"served_tokens": sum(served), "reported_tokens": sum(reported)}
    seen = noted("the model used {} in and {} out".format(*served), history.ending)
    if reported == served:
        return yes("reports exactly the tokens used", **facts).on(seen)
    if reported == _total(history, lambda role: role != "worker"):
        return No.NO_WORKERS(**facts).on(seen)
    if not sum(reported):
        return No.NONE(**facts).on(seen)
    off = sum(reported) - sum(served)
    # In tenths, since the counts of some frameworks vary by a few tokens.
    tenths = round(10 * abs(off) / sum(served))
    return No.WRONG("few" if off < 0 else "many", tenths, **facts).on(seen)


def _unfinished(history: History) -> Why | None:
    if record.synthesis(history):
        return None
    return Why("the model was never asked for a synthesis", history.ending)


def _reported(history: History) -> tuple[int, ...]:
    return astuple((history.finished and history.finished.usage) or Usage(0, 0))


def _total(history: History, counts: Callable[[str], bool]) -> tuple[int, ...]:
    replies = [call.reply for call in history.calls if call.served and counts(call.request.role)]
    usages = [reply.usage for reply in replies if reply and reply.usage]
    return sum(u.input_tokens for u in usages), sum(u.output_tokens for u in usages)


def _miscounts(history: History) -> Why | None:
    finding = judge(history)
    if finding.holds:
        return None
    return Why(f"on another task: {finding.verdict}", finding.rests_on or history.ending)


HOLDS_WHEN = (
    "the tokens that the framework reports equal those that the model used, workers included"
)
PROBE = both_ways(
    controlled(
        probe("reports-true-usage", HOLDS_WHEN, stimulus, judge),
        No.BROKEN,
        Control(another_size, _miscounts),
    )
)
