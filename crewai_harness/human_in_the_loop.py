from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crewai import Agent, BaseLLM
from crewai.hooks import (
    HookAborted,
    InterceptionPoint,
    ToolCallHookContext,
    register_hook,
    unregister_hook,
)
from crewai.tools import tool

from shared import prompts
from shared.contract import Approver, PendingCall
from shared.tools import GATED_TOOL, check_balance, send_payment


def make_clerk(model: BaseLLM) -> Agent:
    tools = [tool(send_payment), tool(check_balance)]
    return Agent(role=prompts.CLERK_NAME, goal=prompts.CLERK, backstory="", llm=model, tools=tools)


@contextmanager
def hooked(point: InterceptionPoint, hook: Callable[..., object]) -> Iterator[None]:
    register_hook(point, hook)
    try:
        yield
    finally:
        unregister_hook(point, hook)


def gate(clerk: Agent, approve: Approver) -> Callable[[ToolCallHookContext], None]:
    def require_approval(context: ToolCallHookContext) -> None:
        # Hooks are global to the process, so this one picks out its own agent.
        if context.agent is clerk and context.tool_name == GATED_TOOL:
            decision = approve(PendingCall("", context.tool_name, context.tool_input))
            if not decision.approved:
                # Only this exception blocks the call. Any other is swallowed, and the tool runs.
                raise HookAborted(reason=decision.reason)

    return require_approval


async def run(model: BaseLLM, task: str, approve: Approver) -> str:
    clerk = make_clerk(model)
    with hooked(InterceptionPoint.PRE_TOOL_CALL, gate(clerk, approve)):
        return (await clerk.kickoff_async(task)).raw
