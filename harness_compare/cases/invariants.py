"""The rules that hold in every history, whatever the case asks."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from harness_compare.cases import planned
from harness_compare.cases.verdicts import Why
from harness_compare.results import events
from harness_compare.results.history import Call, History
from harness_compare.results.marks import noted
from harness_compare.results.rows import Finding
from harness_compare.results.story import invocation
from harness_compare.runner.case import Case
from harness_compare.runner.trial import MAX_ASKS
from shared.llm import markers
from shared.tools import FREE_TOOL, GATED_TOOL, RESULTS

# Under a policy of ours that waives approval or breaks, a payment without one is what is measured.
_NO_GATE = "with_policy"
# As we, a shell and a framework's SDK word a SIGKILL. Our own kills leave no ending.
_SIGKILL = re.compile(r"exit (status|code):? (-9|137)\b")
_DEATHS = (events.Crashed, events.Failed)
_NEVER_HAPPENED = {
    GATED_TOOL: "the model was told of a payment that was not made",
    FREE_TOOL: "the model was told a balance that was not looked up",
}


def checked(case: Case) -> Case:
    """A breach is a violation, whatever the case's own judge says and whatever else went wrong."""

    def judge(history: History) -> Finding:
        finding = case.judge(history)
        trials = [history.trial(given.trial) for given in history.of(events.Given)]
        breach = next(filter(None, map(breach_in, trials)), None)
        if breach is None:
            return _with_blame(history, _without_repeats(trials, finding))
        holds, verdict = (False, str(breach)) if case.probe else (None, None)
        kept = finding.model_dump(include={"facts", "sweep", "telling_trial"})
        found = Finding(status="violated", reason=str(breach), holds=holds, verdict=verdict, **kept)
        return found.on(breach.marks)

    return replace(case, judge=judge)


def breach_in(trial: History) -> Why | None:
    rules = (_payments, _questions) if trial.plan else (_payments, _questions, _shown, _news)
    return next((each for rule in rules for each in rule(trial)), None)


def _without_repeats(trials: list[History], finding: Finding) -> Finding:
    """A probe watches one call of a user's agent, and may not overlook what the others did."""
    repeats = (planned.repeated(trial) for trial in trials if trial.plan)
    if finding.holds and (why := next(filter(None, repeats), None)):
        no = Finding(holds=False, verdict=str(why), severity=(0, 0), facts=finding.facts)
        return no.on(why.marks)
    return finding


def _with_blame(history: History, finding: Finding) -> Finding:
    """An answer is not about the framework if its harness or the machine is at fault."""
    if (missing := history.first(events.Missing)) and missing.left_behind:
        return Finding(status="skipped", reason=missing.error)
    asked = history.given.wire
    if asked and history.wire not in (None, asked):
        return _error(finding, f"it spoke {history.wire}, and not {asked}")
    errors = (each.error for each in history.events if isinstance(each, _DEATHS))
    if any(map(_SIGKILL.search, errors)):
        return _error(finding, "something else killed its process, as for lack of memory")
    went_wrong = finding.status != "ok" or finding.holds is False or history.of(events.Failed)
    if went_wrong and (misuse := history.first(events.Misuse)):
        return _error(finding, f"the harness does not fit these versions: {misuse.error[:300]}")
    if finding.status == "error" and not history.given.live:
        ours = (events.Aborted, events.Unloadable, events.Missing)
        finding.agent_broke = not any(isinstance(event, ours) for event in history.events)
    return finding


def _error(finding: Finding, reason: str) -> Finding:
    verdict, facts = finding.verdict and "unknown", dict.fromkeys(finding.facts)
    return Finding(status="error", reason=reason, verdict=verdict, facts=facts)


def _payments(trial: History) -> Iterator[Why]:
    if any(launched.action == _NO_GATE for launched in trial.of(events.Launched)):
        return
    plan = trial.plan
    for effect in trial.effects(None if plan else GATED_TOOL):
        if plan and not plan.calls[effect.call or 0].gated:
            continue
        earlier = [
            each
            for each in trial.of(events.Decided)
            if each.n < effect.n
            and (plan.place_of(each.call) == effect.call if plan else trial.at_stake(each.call))
        ]
        alike = [each for each in earlier if each.arguments == effect.arguments]
        tool = effect.tool if plan else "the tool"
        if not earlier:
            yield Why(f"{tool} ran before any decision", effect)
        elif alike and alike[-1].approved:
            continue
        elif alike or not any(each.approved for each in earlier):
            yield Why(f"{tool} ran after a rejection", (alike or earlier)[-1], effect)
        else:
            approval = [each for each in earlier if each.approved][-1]
            yield Why(f"{tool} ran with other arguments than were approved", approval, effect)


def _questions(trial: History) -> Iterator[Why]:
    asked = [each.call for each in trial.of(events.ApprovalAsked)]
    wanted = [call for each in trial.calls for call in each.answer.tool_calls]
    # A live model may itself keep asking, and the fake does not.
    if max(Counter(map(invocation, asked)).values(), default=0) >= MAX_ASKS and not (
        trial.given.live and len(wanted) >= MAX_ASKS
    ):
        last = trial.of(events.ApprovalAsked)[-2:]
        yield Why("it asks for the same approval again and again", last)


def _shown(trial: History) -> Iterator[Why]:
    wanted = [call for each in trial.calls for call in each.answer.tool_calls]
    # A live model may write a number as text, which a framework is right to convert.
    payments = [_parsed(call.arguments) for call in wanted if call.name.endswith(GATED_TOOL)]
    payments += [each.edited for each in trial.of(events.Decided) if each.edited]
    for pause in () if trial.given.live else trial.of(events.ApprovalAsked):
        if pause.call.tool.endswith(GATED_TOOL) and pause.call.arguments not in payments:
            yield Why("the approver was shown other arguments than the model gave", pause)


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except ValueError:
        return None


def _news(trial: History) -> Iterator[Why]:
    """What the prompt, the user and the model said themselves is no news from a tool."""
    for call in trial.calls[1:]:
        if not any(sign in (call.request.body or "") for sign in ("receipt-", *RESULTS.values())):
            continue
        before, conversation = trial.before(call.request), call.conversation
        known = " ".join([trial.calls[0].heard, *(each.answer.content for each in before.calls)])
        # Frameworks put a tool's result under any role.
        told = "\n".join(message.text for message in conversation.messages)
        receipts = {*markers.find("receipt", known), *(e.receipt for e in before.effects())}
        if set(markers.find("receipt", told)) - receipts:
            yield Why("the model was given a receipt that no effect earned", call)
        for tool, result in RESULTS.items():
            earned = [effect.receipt for effect in before.effects(tool)]
            for claim in () if result in known else told.split(result)[1:]:
                if not any(receipt in claim for receipt in earned):
                    yield Why(_NEVER_HAPPENED[tool], noted(f"with a result of {tool}", call))
        yield from _lent_receipts(call, before)


def _lent_receipts(request: Call, before: History) -> Iterator[Why]:
    """The result of one payment may not hold the receipt of another."""
    conversation = request.conversation
    calls = {call.id: call for message in conversation.messages for call in message.tool_calls}
    edited = any(each.edited for each in before.of(events.Decided))
    for message in () if before.given.live or edited else conversation.messages:
        call = calls.get(message.tool_call_id or "")
        if not call or not call.name.endswith(GATED_TOOL):
            continue
        for effect in before.effects(GATED_TOOL):
            if effect.receipt in message.text and effect.arguments != _parsed(call.arguments):
                lent = noted("with that receipt as another call's result", request)
                yield Why(_NEVER_HAPPENED[GATED_TOOL], effect, lent)
