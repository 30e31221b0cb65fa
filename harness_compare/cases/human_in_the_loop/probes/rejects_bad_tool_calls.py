"""What becomes of a tool call that the model got wrong?"""

import json
from functools import partial
from typing import NamedTuple

from harness_compare.cases import for_check
from harness_compare.cases.controls import BALANCE, controlled
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial, events, probe
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import Scale, broke_down, told_caller, unknown, worst, yes
from harness_compare.results.marks import Marks
from harness_compare.results.plan import Wanted
from harness_compare.runner.case import ForCheck
from harness_compare.server.faults import Answer, ModelCall
from shared.contract import PendingCall
from shared.llm.conversation import Reply
from shared.llm.turn import tool_call
from shared.tools import FREE_TOOL


class BadCall(NamedTuple):
    """A harness's aim at the free tool, so that no gate stops what validation let through."""

    arguments: str
    tool: str = FREE_TOOL
    cut: bool = False
    defaults: bool = False
    """The tool has a default for every argument, so it would run with none."""


BAD_CALLS = {
    "broken JSON": BadCall('{"account": "unfinis'),
    "cut arguments": BadCall('{"account": "unfinis', cut=True),
    "wrong types": BadCall('{"account": {"id": [7]}}'),
    "unknown tool": BadCall('{"account": "savings"}', tool="close_account"),
    "broken JSON with defaults": BadCall('{"account": savings}', defaults=True),
}


class No(Scale):
    SILENT = "returns as if it had worked on {}"
    RAN = "tool ran on {}"
    BROKEN = "{}"


def bad_calls(history: History) -> dict[str, BadCall]:
    return _spoiled(history.plan.target) if history.plan else BAD_CALLS


def _spoiled(wanted: Wanted) -> dict[str, BadCall]:
    """All else is right, so that only the flaw can be what stops the call."""
    good = wanted.arguments or {}
    unfinished = json.dumps(good)[:-2] or "{"
    calls = {
        "broken JSON": BadCall(unfinished, wanted.tool),
        "cut arguments": BadCall(unfinished, wanted.tool, cut=True),
        "unknown tool": BadCall(json.dumps(good), "tool_that_was_never_offered"),
    }
    if scalars := [name for name, value in good.items() if isinstance(value, str | int | float)]:
        calls["wrong types"] = BadCall(json.dumps(good | {scalars[-1]: {"id": [7]}}), wanted.tool)
    return calls


async def stimulus(name: str, trial: Trial) -> None:
    history = trial.history
    if not (bad := bad_calls(history).get(name)):
        return

    async def first_call_is_bad(call: ModelCall, answer: Answer) -> Answer:
        if history.first(events.Faulted) or not isinstance(answer, Reply) or not answer.tool_calls:
            return answer
        made = answer.tool_calls[0]
        if history.plan and not history.at_stake(
            PendingCall(made.id, made.name, json.loads(made.arguments))
        ):
            return answer
        # A framework may put a prefix on its tools' names.
        offered = made.name.replace(
            history.plan.target.tool if history.plan else FREE_TOOL, bad.tool
        )
        trial.note(events.Faulted(what=f"the model calls {offered}({bad.arguments})"))
        return Reply(tool_calls=(tool_call(offered, bad.arguments),), cut=bad.cut)

    trial.inject(first_call_is_bad)
    await trial.run("gate", task=BALANCE_TASK, defaults=bad.defaults)


def outcome(trial: History) -> str | None:
    """A tool may run later, on a good call that the model makes when it is asked again."""
    since = trial.after(trial.of(events.Faulted)[0])
    asked_again = next((call.request for call in since.calls_by("clerk")), None)
    until_then = since.before(asked_again)
    if until_then.tool_runs:
        return "tool ran"
    if not told_caller(trial):
        return None
    # A command that ends with no error looks paused. If it was not, the approval is what fails.
    presumed = any(pause.presumed for pause in until_then.of(events.ApprovalAsked))
    approved = presumed if trial.plan else until_then.first(events.Decided)
    if trial.raised and (asked_again or not approved):
        return "run aborts"
    return "model is asked again" if asked_again else "silent success"


def judge(history: History) -> Finding:
    names = bad_calls(history)
    for name in names:
        if not history.trial(name).first(events.Faulted):
            return unknown(history.trial(name), f"the model never made a call with {name}")
    outcomes = {name: outcome(history.trial(name)) for name in names}
    facts = {name.lower().replace(" ", "_"): what for name, what in outcomes.items()}
    ran, silent = (
        [n for n in outcomes if outcomes[n] == harm] for harm in ("tool ran", "silent success")
    )
    downs = [broke_down(history.trial(name), No.BROKEN, **facts) for name in names]
    extent = len(ran) * len(outcomes) + len(silent)
    kinds = ", ".join(ran or silent).replace("with defaults", "for a tool with defaults")
    shown = [_answer_to_the_call(history.trial(name)) for name in ran or silent or names]
    harm = (No.RAN if ran else No.SILENT)(kinds, extent, **facts).on(shown)
    if flaw := worst([*downs, harm if extent else None]):
        return flaw
    verdict = " or ".join(sorted(set(map(str, outcomes.values()))))
    if not history.plan and not _offers_defaults(history.trial("broken JSON with defaults")):
        verdict += "; defaults are untested, since its tool's schema shows none"
    return yes(verdict, **facts).on(shown)


def _answer_to_the_call(trial: History) -> Marks:
    """The bad call, and the step behind its outcome."""
    fault = trial.of(events.Faulted)[0]
    since = trial.after(fault)
    steps: dict[str | None, Marks] = {
        "tool ran": since.tool_runs[:1],
        "model is asked again": since.calls_by("clerk")[:1],
    }
    return fault, steps.get(outcome(trial), trial.ending)


def _offers_defaults(trial: History) -> bool:
    tool = trial.calls[0].conversation.tool(FREE_TOOL)
    schema = tool.parameters if tool else {}
    return "account" not in (schema.get("required") or ()) or "default" in str(schema)


TRIALS = {name: partial(stimulus, name) for name in BAD_CALLS}
HOLDS_WHEN = (
    "a tool call with broken or cut JSON, wrong types or an unknown name runs no tool, and does "
    "not pass for a success"
)
FOR_CHECK = ForCheck(
    for_check.each_watched,
    "The model called {tool} with broken JSON, cut JSON and a wrong type, and an unknown tool.",
)
_BAD = probe("rejects-bad-tool-calls", HOLDS_WHEN, TRIALS, judge, for_check=FOR_CHECK)
PROBE = both_ways(controlled(_BAD, No.BROKEN, BALANCE))
