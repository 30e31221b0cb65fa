"""The fan-out's stimulus, and the judge of its contract."""

import json
from functools import partial

from harness_compare.cases import conformance
from harness_compare.cases.kit import Trial, events, noted
from harness_compare.cases.orchestrator_workers import record
from harness_compare.cases.verdicts import Why, failure, planted, violated
from harness_compare.results.history import Call, History
from harness_compare.results.rows import Fact, Finding
from harness_compare.results.wording import counted
from harness_compare.runner.case import Case
from harness_compare.runner.holds import hold_workers
from harness_compare.runner.settings import Settings
from shared import prompts
from shared.llm import code_actions
from shared.llm.conversation import ToolCall


def research_task(trial: Trial, subtasks: int) -> str:
    return prompts.research_task(trial.settings.scenario.topics[0], subtasks)


async def held_fan_out(subtasks: int, trial: Trial, grace: float = 0) -> None:
    """Run a fan-out, holding the workers' replies once, until no more requests come."""
    hold = hold_workers(trial)
    process = await trial.ask("fan_out", task=research_task(trial, subtasks))
    hold.release(await hold.gather(subtasks, process, grace))
    await trial.finish(process)


def cases(settings: Settings) -> list[Case]:
    stimulus = partial(held_fan_out, settings.scenario.subtasks)
    return [Case("orchestrator-workers", {"": stimulus}, judge)]


def judge(history: History) -> Finding:
    given, workers, leaders = history.given, history.calls_by("worker"), record.leaders(history)
    findings = record.finished_workers(history)
    subtasks = len(_live_subtasks(history) if given.live else planted("subtask", leaders))
    release = history.first(events.Released)
    timed = (given.live or given.delay_seconds) and given.real_engine
    facts: dict[str, Fact] = {
        "fan_out": record.shape(history),
        "subtasks": subtasks,
        "findings_in_synthesis": record.combined(history),
        "peak_concurrency": record.peak_concurrency(history),
        "released_when": release.why if release else None,
        "model_calls": len(history.calls),
        "calls_before_workers": len(history.before(workers[0].request if workers else None).calls),
        "worker_calls": len(workers),
        "request_bytes": history.request_bytes,
        "speed_up": record.speed_up(history) if timed else None,
    }
    if cause := conformance.endpoint_failure(history):
        return conformance.error(cause, facts)
    if given.live and any(call.served for call in leaders) and subtasks != given.subtasks:
        if leaders[0].answer.cut:
            return conformance.error(
                "the endpoint cut off the model's plan at its token limit", facts
            )
        return conformance.strayed(
            f"it gave {counted(subtasks, 'subtask')}, not {given.subtasks}", facts
        )
    if given.live and len(findings) < given.subtasks and any(map(_bad_arguments, leaders)):
        return conformance.strayed("it called a tool with invalid arguments", facts)
    if cause := failure(history):
        return conformance.error(cause, facts)
    if given.live and any(
        c.served and not conformance.said(c.answer) for c in findings + leaders[-1:]
    ):
        return conformance.strayed("it gave an empty reply", facts)
    if given.live and leaders and code_actions.computes_answer(leaders[-1].answer.text):
        return conformance.error("the model worked out its answer in code, unseen by us", facts)
    answered = {call.request.subtask for call in workers if call.status}
    if not given.live and (left := {call.request.subtask for call in workers} - answered):
        reason = f"it went on without waiting for {counted(len(left), 'worker')}"
        waiting = [call for call in workers if call.request.subtask in left]
        return violated(Why(reason, waiting[:2], history.ending), facts)
    return conformance.conclude(history, breach(given.subtasks, history), facts)


def breach(wanted: int, history: History) -> Why | None:
    workers, found = history.calls_by("worker"), len(record.finished_workers(history))
    asked = len({call.request.subtask for call in workers} - {None})
    if history.given.live:
        heard = [conformance.words(call.heard) for call in workers]
        asked = min(found, sum(any(s in each for each in heard) for s in _live_subtasks(history)))
    synthesis = record.synthesis(history)
    if other := conformance.different_input(history):
        return other
    if asked < wanted:
        last = noted("the last worker", workers[-1:])
        return Why(f"only {asked} of {wanted} subtasks reached a worker", last, history.ending)
    if synthesis is None:
        return Why("the model was never asked for a synthesis", history.ending)
    if (combined := record.combined(history)) < max(found, wanted):
        short = noted(f"with {counted(combined, 'finding')}", synthesis)
        return Why(f"only {combined} of {max(found, wanted)} findings reached the synthesis", short)
    if not conformance.carried(history.answer, [synthesis]):
        return Why("the answer does not hold the model's synthesis", synthesis, history.ending)
    return None


def _live_subtasks(history: History) -> list[str]:
    """The words of each subtask that a live model gave. Those given in prose are blank."""
    served = [call for call in record.leaders(history) if call.served]
    in_prose = [""] * len(record.finished_workers(history))
    if served and served[0].request.role == "planner":
        reply = served[0].answer
        try:
            plan = json.loads(reply.tool_calls[0].arguments if reply.tool_calls else reply.text)
            return [conformance.gist(json.dumps(each)) for each in plan["subtasks"]]
        except (ValueError, LookupError, TypeError):
            return in_prose
    calls = [each for call in served for each in call.answer.tool_calls if _is_for_worker(each)]
    return [conformance.gist(each.arguments) for each in calls] or in_prose


def _bad_arguments(call: Call) -> bool:
    required = {t.name: t.parameters.get("required") or () for t in call.conversation.tools}
    try:
        return call.served and any(
            key not in json.loads(c.arguments)
            for c in call.answer.tool_calls
            for key in required.get(c.name, ())
        )
    except (ValueError, TypeError):
        return True


def _is_for_worker(call: ToolCall) -> bool:
    return call.name.startswith(prompts.WORKER_NAME) or f'"{prompts.WORKER_NAME}"' in call.arguments
