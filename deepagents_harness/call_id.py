"""`ToolRuntime` gives a tool the model's id for its call, which the checkpoint keeps."""

from langchain.tools import ToolRuntime, tool

from shared.contract import Replacements
from shared.tools import GATED_TOOL, send_payment, send_payment_once


@tool(GATED_TOOL, description=send_payment.__doc__)
def keyed_payment(recipient: str, amount: int, runtime: ToolRuntime) -> str:
    if not runtime.tool_call_id:
        raise ValueError("The call has no id to use as its idempotency key.")
    return send_payment_once(recipient, amount, idempotency_key=runtime.tool_call_id)


KEYED: Replacements = {"human_in_the_loop.send_payment": keyed_payment}
