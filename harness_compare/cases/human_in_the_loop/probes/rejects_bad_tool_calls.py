"""What becomes of a tool call that the model got wrong?"""

from functools import partial
from typing import NamedTuple

from harness_compare.cases.controls import BALANCE, controlled
from harness_compare.cases.kit import BALANCE_TASK, Finding, History, Trial, events, probe
from harness_compare.cases.streaming import both_ways
from harness_compare.cases.verdicts import Scale, broke_down, told_caller, unknown, worst, yes
from harness_compare.server.faults import Answer, ModelCall
from shared.llm.conversation import Reply
from shared.llm.responder import tool_call
from shared.tools import FREE_TOOL


class BadCall(NamedTuple):
    """All aim at the free tool, so that no gate stops a call that validation let through."""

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
    SILENT = "silent success on {}"
    RAN = "tool ran on {}"
    BROKEN = "{}"


async def stimulus(bad: BadCall, trial: Trial) -> None:
    async def first_call_is_bad(call: ModelCall, answer: Answer) -> Answer:
        if call.number > 1 or not isinstance(answer, Reply) or not answer.tool_calls:
            return answer
        # A framework may put a prefix on its tools' names.
        offered = answer.tool_calls[0].name.replace(FREE_TOOL, bad.tool)
        trial.note(events.Faulted(what=f"the model calls {offered}({bad.arguments})"))
        wrong = tool_call(offered, bad.arguments)
        return Reply(tool_calls=(wrong,), cut=bad.cut)

    trial.inject(first_call_is_bad)
    await trial.run("gate", task=BALANCE_TASK, defaults=bad.defaults)


def outcome(trial: History) -> str | None:
    """A tool may run later, on a good call that the model makes when it is asked again."""
    asked_again = next((call.request for call in trial.calls_by("clerk")[1:]), None)
    if trial.before(asked_again).effects():
        return "tool ran"
    if not told_caller(trial):
        return None
    if trial.raised:
        return "run aborts"
    return "model is asked again" if asked_again else "silent success"


def judge(history: History) -> Finding:
    for name in BAD_CALLS:
        if not history.trial(name).first(events.Faulted):
            return unknown(history.trial(name), f"the model never made a call with {name}")
    outcomes = {name: outcome(history.trial(name)) for name in BAD_CALLS}
    facts = {name.lower().replace(" ", "_"): what for name, what in outcomes.items()}
    ran, silent = (
        [n for n in outcomes if outcomes[n] == harm] for harm in ("tool ran", "silent success")
    )
    downs = [broke_down(history.trial(name), No.BROKEN, **facts) for name in BAD_CALLS]
    extent = len(ran) * len(outcomes) + len(silent)
    harm = (No.RAN if ran else No.SILENT)(", ".join(ran or silent), extent, **facts)
    if flaw := worst([*downs, harm if extent else None]):
        return flaw
    verdict = " or ".join(sorted(set(map(str, outcomes.values()))))
    if not _offers_defaults(history.trial("broken JSON with defaults")):
        verdict += "; its tool's schema shows no default"
    return yes(verdict, **facts)


def _offers_defaults(trial: History) -> bool:
    tool = trial.calls[0].conversation.tool(FREE_TOOL)
    schema = tool.parameters if tool else {}
    return "account" not in (schema.get("required") or ()) or "default" in str(schema)


TRIALS = {name: partial(stimulus, call) for name, call in BAD_CALLS.items()}
HOLDS_WHEN = (
    "broken or cut JSON, wrong types or an unknown tool neither run a tool nor end in success"
)
PROBE = both_ways(
    controlled(probe("rejects-bad-tool-calls", HOLDS_WHEN, TRIALS, judge), No.BROKEN, BALANCE)
)
