"""The model's id for a call is saved with the conversation, so it outlasts the process."""

from pydantic_ai import RunContext

from shared.contract import Replacements
from shared.tools import send_payment_once


def send_payment(ctx: RunContext, recipient: str, amount: int) -> str:
    """Send a payment. This cannot be undone."""
    assert ctx.tool_call_id
    return send_payment_once(recipient, amount, ctx.tool_call_id)


KEYED: Replacements = {"human_in_the_loop.send_payment": send_payment}
