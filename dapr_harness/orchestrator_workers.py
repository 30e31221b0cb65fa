from uuid import uuid4

from dapr.ext.workflow import WorkflowRuntime
from dapr_agents import AgentRunner, AgentTool, DurableAgent
from dapr_agents.llm.chat import ChatClientBase
from dapr_agents.types import SystemMessage, UserMessage

from shared import prompts

from .model import agent_name, answer


def orchestrator(model: ChatClientBase, runtime: WorkflowRuntime | None = None) -> DurableAgent:
    def research(subtask: str) -> str:
        messages = [SystemMessage(content=prompts.WORKER), UserMessage(content=subtask)]
        reply = model.generate(messages).get_message()
        return (reply and reply.content) or ""

    # Each call of a tool is one workflow activity, and the sidecar keeps its result.
    worker = AgentTool(
        name=prompts.WORKER_NAME,
        description=prompts.WORKER_DESCRIPTION,
        func=research,
        args_model=None,
    )
    return DurableAgent(
        name=agent_name("orchestrator"),
        system_prompt=prompts.ORCHESTRATOR,
        llm=model,
        tools=[worker],
        runtime=runtime,
    )


async def complete(agent: DurableAgent, task: str, instance_id: str | None = None) -> str:
    runner, instance_id = AgentRunner(), instance_id or uuid4().hex
    try:
        await runner.run(agent, payload={"task": task}, instance_id=instance_id)
        return answer(runner.workflow_client().get_workflow_state(instance_id))
    finally:
        runner.shutdown()


async def run(model: ChatClientBase, task: str) -> str:
    return await complete(orchestrator(model), task)
