import asyncio
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

from dapr.ext.workflow import WorkflowRuntime
from dapr_agents import AgentRunner, DurableAgent
from dapr_agents.hooks import HookDecision, Proceed, RequireApproval, ToolHookContext
from dapr_agents.llm.chat import ChatClientBase

from shared.contract import Decision, Outcome, Policy, Usage

from . import human_in_the_loop
from .human_in_the_loop import advance, clerk, schedule
from .model import answer
from .orchestrator_workers import complete, orchestrator

if TYPE_CHECKING:
    from opentelemetry.sdk.trace import TracerProvider


def instrument(provider: "TracerProvider") -> None:
    from dapr_agents.observability import DaprAgentsInstrumentor

    DaprAgentsInstrumentor().instrument(tracer_provider=provider)


async def run_on(runtime: WorkflowRuntime, model: ChatClientBase, task: str) -> str:
    try:
        return await complete(orchestrator(model, runtime=runtime), task)
    finally:
        runtime.shutdown()  # type: ignore[no-untyped-call]


async def run_capped(model: ChatClientBase, task: str, limit: int) -> str:
    return await run_on(WorkflowRuntime(maximum_concurrent_activity_work_items=limit), model, task)


async def run_with_usage(model: ChatClientBase, task: str) -> Usage:
    # Nothing keeps a total. The event that ends each of the agent's turns has that turn's usage.
    runner = AgentRunner()
    try:
        chunks = [each async for each in runner.run_stream(orchestrator(model), {"task": task})]
    finally:
        runner.shutdown()
    usages = [usage for each in chunks if (usage := (each.metadata or {}).get("usage"))]
    return Usage(
        sum(each["prompt_tokens"] for each in usages),
        sum(each["completion_tokens"] for each in usages),
    )


async def start_fan_out(model: ChatClientBase, task: str, store: Path) -> str:
    instance_id = uuid4().hex
    (store / "instance_id").write_text(instance_id)
    return await complete(orchestrator(model), task, instance_id)


async def resume_fan_out(model: ChatClientBase, task: str, store: Path) -> str:
    # The sidecar carries on by itself, once an agent of the same name connects.
    with AgentRunner().workflow(orchestrator(model)) as runner:
        instance_id = (store / "instance_id").read_text()
        state = await asyncio.to_thread(runner.wait_for_workflow_completion, instance_id)
    return answer(state)


async def start_with_policy(
    model: ChatClientBase, task: str, store: Path, policy: Policy
) -> Outcome:
    def gate(call: ToolHookContext) -> HookDecision:
        return RequireApproval() if policy(call.step_name) else Proceed()

    runner, agent = AgentRunner(), clerk(model, gate)
    await schedule(runner, agent, task, store)
    return await advance(runner, agent, store)


async def recover(model: ChatClientBase, store: Path, decisions: list[Decision]) -> Outcome:
    # The decisions are in the workflow's history already.
    return await human_in_the_loop.resume(model, store, [])


async def run_until_terminated(agent: DurableAgent, task: str, cancel: asyncio.Event) -> None:
    runner = AgentRunner()
    instance_id = await runner.run(agent, payload={"task": task}, wait=False, log=False)
    await cancel.wait()
    runner.terminate_workflow(str(instance_id))
    # The agent stays connected, so that it is the termination which stops the work.
    await asyncio.Event().wait()


async def cancel_fan_out(model: ChatClientBase, task: str, cancel: asyncio.Event) -> None:
    await run_until_terminated(orchestrator(model), task, cancel)


async def cancel_agent(
    model: ChatClientBase, task: str, store: Path, cancel: asyncio.Event
) -> None:
    await run_until_terminated(clerk(model), task, cancel)
