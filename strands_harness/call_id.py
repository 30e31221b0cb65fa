"""A tool's context has the provider's id for the call, which the session saves with the message."""

from typing import Any

from strands import ToolContext, tool

from shared.contract import Replacements
from shared.tools import check_balance, send_payment_once


@tool(context=True)
def send_payment(recipient: str, amount: int, tool_context: ToolContext) -> str:
    """Send a payment. This cannot be undone."""
    return send_payment_once(recipient, amount, tool_context.tool_use["toolUseId"])


def keyed_tools() -> list[Any]:
    return [send_payment, tool(check_balance)]


KEYED: Replacements = {"human_in_the_loop.tools": keyed_tools}
