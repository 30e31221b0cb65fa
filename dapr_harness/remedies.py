from dapr.ext.workflow import WorkflowRuntime
from dapr_agents.llm.chat import ChatClientBase

from shared.contract import Remedies

from .capabilities import run_on


async def run_with_more_threads(model: ChatClientBase, task: str) -> str:
    return await run_on(WorkflowRuntime(maximum_thread_pool_workers=64), model, task)


REMEDIES: Remedies = {"parallel-fan-out": {"orchestrator_workers.run": run_with_more_threads}}
