"""Each tool call holds a thread of the runtime, which by default has the cores plus four."""

from typing import Any
from uuid import uuid4

from dapr.ext.workflow import WorkflowRuntime
from dapr_agents import DurableAgent
from dapr_agents.llm.chat import ChatClientBase

from shared.contract import Replacements

from . import capabilities
from .capabilities import complete, orchestrator_with


def wide_runtime(**options: Any) -> WorkflowRuntime:
    return WorkflowRuntime(maximum_thread_pool_workers=64, **options)


def build(
    model: ChatClientBase, runtime: WorkflowRuntime | None = None, **options: Any
) -> DurableAgent:
    return orchestrator_with(model, runtime=runtime or wide_runtime(), **options)


async def run(model: ChatClientBase, task: str) -> str:
    return await complete(build(model), task, uuid4().hex)


REPLACES: Replacements = {
    "orchestrator_workers.build": build,
    "orchestrator_workers.run": run,
    "capabilities.orchestrator_with": build,
    "capabilities.WorkflowRuntime": wide_runtime,
    # These run the same orchestrator, by the two lines above.
    "capabilities.run_capped": capabilities.run_capped,
    "capabilities.run_with_usage": capabilities.run_with_usage,
    "capabilities.start_fan_out": capabilities.start_fan_out,
    "capabilities.cancel_fan_out": capabilities.cancel_fan_out,
}
