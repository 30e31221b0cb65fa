"""The fan-out as a graph: a planner lists the subtasks, and code runs a worker on each."""

# mypy cannot read pydantic_graph's type variables, which use `infer_variance`.
# mypy: disable-error-code="type-arg, attr-defined"

from dataclasses import dataclass

from pydantic import BaseModel
from pydantic_ai import Agent, ConcurrencyLimitedModel, RunUsage
from pydantic_ai.models import Model
from pydantic_graph import Graph, GraphBuilder, StepContext, reduce_list_append

from shared import prompts
from shared.contract import Replacements, Usage

from .orchestrator_workers import researcher


class Plan(BaseModel):
    subtasks: list[str]


@dataclass
class State:
    task: str


def build(model: Model, usage: RunUsage | None = None) -> Graph[State, None, None, str]:
    planner = Agent(model, name="planner", instructions=prompts.PLANNER, output_type=Plan)
    worker = researcher(model)
    synthesizer = Agent(model, name="synthesizer", instructions=prompts.SYNTHESIZER)
    g = GraphBuilder(state_type=State, output_type=str)

    @g.step
    async def plan(ctx: StepContext[State, None, None]) -> list[str]:
        return (await planner.run(ctx.state.task, usage=usage)).output.subtasks

    @g.step
    async def research(ctx: StepContext[State, None, str]) -> str:
        return (await worker.run(ctx.inputs, usage=usage)).output

    @g.step
    async def synthesize(ctx: StepContext[State, None, list[str]]) -> str:
        request = prompts.synthesis_request(ctx.state.task, ctx.inputs)
        return (await synthesizer.run(request, usage=usage)).output

    collect = g.join(reduce_list_append, initial_factory=list[str])
    g.add(
        g.edge_from(g.start_node).to(plan),
        g.edge_from(plan).map().to(research),
        g.edge_from(research).to(collect),
        g.edge_from(collect).to(synthesize),
        g.edge_from(synthesize).to(g.end_node),
    )
    return g.build()


async def run(model: Model, task: str) -> str:
    return await build(model).run(state=State(task))


async def run_capped(model: Model, task: str, limit: int) -> str:
    return await run(ConcurrencyLimitedModel(model, limit), task)


async def run_with_usage(model: Model, task: str) -> Usage:
    # Runs that share one RunUsage give one total, but also share the limit of 50 requests.
    usage = RunUsage()
    await build(model, usage).run(state=State(task))
    return Usage(usage.input_tokens, usage.output_tokens)


REPLACES: Replacements = {
    "orchestrator_workers.run": run,
    "capabilities.run_capped": run_capped,
    "capabilities.run_with_usage": run_with_usage,
}
