# mypy cannot read pydantic_graph's type variables, which use `infer_variance`.
# mypy: disable-error-code="type-arg, attr-defined"

import asyncio
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic_ai import (
    Agent,
    CancellationToken,
    ConcurrencyLimitedModel,
    FunctionToolset,
    InstrumentationSettings,
    RunUsage,
)
from pydantic_ai.models import Model
from pydantic_graph import Graph, GraphBuilder, StepContext, reduce_list_append

from shared import prompts
from shared.contract import Outcome, Policy, Usage
from shared.tools import check_balance, send_payment

from . import human_in_the_loop as gate
from .orchestrator_workers import Plan, State, researcher, run

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    Agent.instrument_all(InstrumentationSettings(tracer_provider=provider))


def build_with(model: Model, usage: RunUsage) -> Graph[State, None, None, str]:
    """The graph of `orchestrator_workers`, counting into `usage`."""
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


async def run_capped(model: Model, task: str, limit: int) -> str:
    return await run(ConcurrencyLimitedModel(model, limit), task)


async def run_with_usage(model: Model, task: str) -> Usage:
    # Runs that share one RunUsage give one total, but also share the limit of 50 requests.
    usage = RunUsage()
    await build_with(model, usage).run(state=State(task))
    return Usage(usage.input_tokens, usage.output_tokens)


async def start_with_policy(model: Model, task: str, store: Path, policy: Policy) -> Outcome:
    tools = FunctionToolset([send_payment, check_balance])
    gated = tools.approval_required(lambda ctx, tool, arguments: policy(tool.name))
    agent = gate.build(model)
    with agent.override(tools=[], toolsets=[gated]):
        return gate.outcome(await agent.run(task), store)


async def cancel_agent(model: Model, task: str, store: Path, cancel: asyncio.Event) -> None:
    token = CancellationToken()
    running = asyncio.create_task(gate.build(model).run(task, cancellation_token=token))
    await cancel.wait()
    token.cancel()
    await running
