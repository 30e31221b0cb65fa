"""The fan-out as a `Graph`, whose session is saved after each node."""

from pathlib import Path

from pydantic import BaseModel
from strands import Agent
from strands.agent import AgentResult
from strands.models import Model
from strands.multiagent import GraphBuilder, GraphResult, Status

from shared import prompts
from shared.contract import Replacements, Usage

from .human_in_the_loop import session
from .results import answer


class Plan(BaseModel):
    subtasks: list[str]


async def plan(model: Model, task: str) -> AgentResult:
    planner = Agent(model, system_prompt=prompts.PLANNER, callback_handler=None)
    return await planner.invoke_async(task, structured_output_model=Plan)


def build(model: Model, plan_json: str) -> GraphBuilder:
    builder = GraphBuilder()
    synthesizer = Agent(model, system_prompt=prompts.SYNTHESIZER, callback_handler=None)
    builder.add_node(synthesizer, "synthesizer")
    for number, subtask in enumerate(Plan.model_validate_json(plan_json).subtasks):
        # Every entry node gets the same input, so a worker's subtask goes in its instructions.
        worker = Agent(model, system_prompt=f"{prompts.WORKER}\n{subtask}", callback_handler=None)
        builder.add_edge(builder.add_node(worker, f"worker-{number}"), "synthesizer")
    return builder


def synthesis(result: GraphResult) -> str:
    if result.status != Status.COMPLETED:
        raise RuntimeError(f"the graph stopped early: {result.status.value}")
    return answer(result.results["synthesizer"].get_agent_results()[0])


async def run(model: Model, task: str) -> str:
    graph = build(model, str(await plan(model, task))).build()
    return synthesis(await graph.invoke_async(task))


async def run_capped(model: Model, task: str, limit: int) -> str:
    graph = build(model, str(await plan(model, task))).set_max_concurrency(limit).build()
    return synthesis(await graph.invoke_async(task))


async def run_with_usage(model: Model, task: str) -> Usage:
    planned = await plan(model, task)
    context = planned.invocation_context
    assert context
    synthesis(
        await build(model, str(planned)).build().invoke_async(task, invocation_context=context)
    )
    return Usage(context.usage["inputTokens"], context.usage["outputTokens"])


async def start_fan_out(model: Model, task: str, store: Path) -> str:
    # A session holds a graph's progress but not its nodes, so the caller keeps the plan.
    (store / "plan.json").write_text(str(await plan(model, task)), "utf-8")
    return await resume_fan_out(model, task, store)


async def resume_fan_out(model: Model, task: str, store: Path) -> str:
    builder = build(model, (store / "plan.json").read_text("utf-8"))
    return synthesis(await builder.set_session_manager(session(store)).build().invoke_async(task))


REPLACES: Replacements = {
    "orchestrator_workers.run": run,
    "capabilities.run_capped": run_capped,
    "capabilities.run_with_usage": run_with_usage,
    "capabilities.start_fan_out": start_fan_out,
    "capabilities.resume_fan_out": resume_fan_out,
    # A graph has no `cancel()`, so its task is cancelled.
    "capabilities.cancel_fan_out": None,
}
