"""A call's id is saved in the session with the call, so it outlasts the process."""

from google.adk import Context

from shared.contract import Replacements
from shared.tools import send_payment_once


def send_payment(recipient: str, amount: int, ctx: Context) -> str:
    """Send a payment. This cannot be undone."""
    assert ctx.function_call_id
    return send_payment_once(recipient, amount, ctx.function_call_id)


KEYED: Replacements = {"human_in_the_loop.send_payment": send_payment}
