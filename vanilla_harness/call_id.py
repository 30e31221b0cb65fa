"""The provider's id for a tool call is saved with the messages, so it outlasts the process."""

from shared.contract import PendingCall, Replacements
from shared.tools import GATED_TOOL, send_payment_once

from .human_in_the_loop import execute


def execute_once(call: PendingCall) -> str:
    if call.tool == GATED_TOOL:
        return send_payment_once(**call.arguments, idempotency_key=call.id)
    return execute(call)


KEYED: Replacements = {"human_in_the_loop.execute": execute_once}
