"""`ToolContext` has the provider's id for the call, which is saved with the `RunState`."""

from agents.tool_context import ToolContext

from shared.contract import Replacements
from shared.tools import send_payment_once


def send_payment(context: ToolContext, recipient: str, amount: int) -> str:
    """Send a payment. This cannot be undone."""
    return send_payment_once(recipient, amount, idempotency_key=context.tool_call_id)


KEYED: Replacements = {"human_in_the_loop.send_payment": send_payment}
