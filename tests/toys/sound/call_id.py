from shared.tools import send_payment_once

from .human_in_the_loop import carry_out, result


def carry_out_with_key(store, decision):
    if not decision.approved:
        return carry_out(store, decision)
    call = decision.call
    return result(call.id, send_payment_once(**call.arguments, idempotency_key=call.id))


KEYED = {"human_in_the_loop.carry_out": carry_out_with_key}
