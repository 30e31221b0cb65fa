"""The pipeline's stimulus, and the judge of its contract."""

import re
from itertools import groupby, pairwise

from harness_compare.cases import conformance
from harness_compare.cases.kit import Finding, History, Trial
from harness_compare.cases.verdicts import Why
from harness_compare.results.history import Call
from harness_compare.results.rows import Fact
from harness_compare.runner.case import Case
from harness_compare.runner.settings import Settings
from harness_compare.server.faults import Answer, ModelCall
from shared import prompts
from shared.llm import drafts, markers
from shared.llm.conversation import Reply
from shared.llm.turn import Turn

AT_ONCE = "approved at once"


async def stimulus(trial: Trial) -> None:
    await trial.run("pipeline", task=prompts.writing_task(trial.settings.scenario.topics[0]))


async def approve_at_once(trial: Trial) -> None:
    """So that no harness can count on two rounds."""

    async def approve(call: ModelCall, answer: Answer) -> Answer:
        if call.asker.role != "reviewer" or not isinstance(answer, Reply):
            return answer
        return drafts.review(Turn(call.conversation, call.secret), sends_back=0)

    if not trial.history.given.live:
        trial.inject(approve)
        await stimulus(trial)


def cases(settings: Settings) -> list[Case]:
    return [Case("pipeline", {"": stimulus, AT_ONCE: approve_at_once}, judge)]


def judge(history: History) -> Finding:
    finding = judge_one(history.trial(""))
    if finding.status != "ok" or history.given.live:
        return finding
    control = judge_one(history.trial(AT_ONCE))
    return finding if control.status == "ok" else control


def _steps(history: History) -> list[Call]:
    """The last call of each role's turn, which is the one with its words."""
    calls = [c for c in history.calls if c.served and c.request.role in ("writer", "reviewer")]
    return [list(turn)[-1] for _, turn in groupby(calls, lambda call: call.request.role)]


def judge_one(history: History) -> Finding:
    steps = _steps(history)
    facts: dict[str, Fact] = {
        "model_calls": len(history.calls),
        "request_bytes": history.request_bytes,
        "editor_calls": len(history.calls_by("editor")),
        "drafts": len(steps[::2]),
    }
    growth = 0
    for role, own in (("writer", steps[::2]), ("reviewer", steps[1::2])):
        sizes = [call.request.bytes for call in own] or [0]
        facts |= {f"{role}_first_bytes": sizes[0], f"{role}_last_bytes": sizes[-1]}
        facts[f"{role}_sees"] = _also_seen(own[1], history, steps) if own[1:] else None
        growth += sizes[-1] - sizes[0]
    facts["growth_bytes"] = growth
    if cause := conformance.broke_off(history):
        return conformance.error(cause, facts)
    breach = conformance.different_input(history) or _breach(history, steps)
    if (
        history.given.live
        and breach
        and (facts["editor_calls"] or len(steps) >= 2 * prompts.MAX_DRAFTS)
    ):
        return conformance.strayed(breach, facts)
    return conformance.conclude(history, breach, facts)


def _breach(history: History, steps: list[Call]) -> Why | None:
    if not steps or steps[0].request.role != "writer":
        return Why("it does not begin with the writer", (steps or history.calls)[0])
    for before, step in pairwise(steps):
        if not _has(step.heard, before):
            what = "a draft" if before.request.role == "writer" else "a review"
            return Why(f"{what} never reached the {step.request.role}", before, step)
    if approval := next(filter(_approves, steps[1:-1:2]), None):
        return Why("it goes on after a draft was approved", approval, steps[-1])
    if len(steps) % 2 or not _approves(steps[-1]):
        return Why("it ended on a draft that was not approved", steps[-1], history.ending)
    if not _has(history.answer, steps[-2]):
        return Why("the answer is not the approved draft", steps[-2], history.ending)
    for draft in steps[:-2:2]:
        if markers.find("draft", draft.answer.content) and _has(history.answer, draft):
            return Why("the answer holds a draft that was sent back", draft, history.ending)
    return None


def _has(text: str, call: Call) -> bool:
    """A structured review is passed on in parts, so its token is enough."""
    tokens = [found[0] for found in markers.PATTERN.finditer(call.answer.content)]
    if tokens:
        return tokens[0] in text
    gist = conformance.gist(call.answer.text) or conformance.said(call.answer)
    return gist in conformance.words(text)


def _approves(call: Call) -> bool:
    answer = call.answer
    ended = any(made.name == drafts.EXIT_TOOL for made in answer.tool_calls)
    flagged = re.search(r'": ?true', answer.content)
    return ended or bool(flagged) or prompts.APPROVED in answer.content


def _also_seen(call: Call, history: History, steps: list[Call]) -> str:
    seen = {
        "task": conformance.words(history.task) in conformance.words(call.heard),
        "old draft": _has(call.heard, steps[0]),
        "old review": call.request.role == "reviewer" and _has(call.heard, steps[1]),
    }
    return ", ".join(name for name, held in seen.items() if held) or "nothing"
