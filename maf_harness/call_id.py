"""Each call gets a random id when the model makes it, which is checkpointed with the request."""

from collections.abc import Awaitable, Callable

from agent_framework import Agent, FunctionInvocationContext, function_middleware, tool

from shared import prompts, tools
from shared.contract import Replacements

from .model import Model


def send_payment(recipient: str, amount: int, context: FunctionInvocationContext) -> str:
    """Send a payment. This cannot be undone."""
    # "call_id" is there too, but it is the provider's, and some providers reuse theirs.
    key = context.metadata["function_call_occurrence_id"]
    return tools.send_payment_once(recipient, amount, key)


@function_middleware
async def with_ids(_: FunctionInvocationContext, call_next: Callable[[], Awaitable[None]]) -> None:
    """A tool's context holds the call's ids only if the agent has some function middleware."""
    await call_next()


def clerk(model: Model) -> Agent:
    return Agent(
        client=model,
        name=prompts.CLERK_NAME,
        description=prompts.CLERK_DESCRIPTION,
        instructions=prompts.CLERK,
        tools=[tool(send_payment, approval_mode="always_require"), tools.check_balance],
        middleware=[with_ids],
    )


KEYED: Replacements = {"human_in_the_loop.clerk": clerk}
