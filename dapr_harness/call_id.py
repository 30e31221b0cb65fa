"""A `@tool` gets no id. One that is given the workflow can run as an activity, which has one."""

from typing import Any

from dapr.ext.workflow import DaprWorkflowContext, WorkflowActivityContext
from dapr_agents import DurableAgent, tool
from dapr_agents.hooks import Hooks
from dapr_agents.llm.chat import ChatClientBase
from dapr_agents.tool.workflow import WorkflowContextInjectedTool

from shared import prompts
from shared.contract import Replacements
from shared.tools import check_balance, send_payment, send_payment_once

from .human_in_the_loop import gate
from .model import agent_name


def keyed_clerk(model: ChatClientBase, hooks: Hooks, **options: Any) -> DurableAgent:
    activity = agent_name("pay")

    def pay(ctx: WorkflowActivityContext, payment: dict[str, Any]) -> str:
        # An activity that is delivered again has the same place in the workflow's history.
        return send_payment_once(**payment, idempotency_key=f"{ctx.workflow_id}:{ctx.task_id}")

    # This runs on each replay of the workflow, so it only schedules the payment.
    def schedule(ctx: DaprWorkflowContext, recipient: str, amount: int, **_: Any) -> Any:
        return ctx.call_activity(activity, input={"recipient": recipient, "amount": amount})

    plain = tool(send_payment)
    keyed = WorkflowContextInjectedTool(
        name=plain.name, description=plain.description, args_model=plain.args_model, func=schedule
    )
    agent = DurableAgent(
        name=agent_name(prompts.CLERK_NAME),
        system_prompt=prompts.CLERK,
        llm=model,
        tools=[keyed, tool(check_balance)],
        hooks=hooks,
        **options,
    )
    agent.runtime.register_activity(pay, name=activity)
    return agent


def build(model: ChatClientBase) -> DurableAgent:
    return keyed_clerk(model, Hooks(before_tool_call=[gate]))


KEYED: Replacements = {"human_in_the_loop.build": build}
