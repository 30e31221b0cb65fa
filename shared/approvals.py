"""The loop that drives a resumable gate to its end."""

import asyncio
from collections.abc import Awaitable, Callable

from shared.contract import Approver, Decision, Outcome


async def settle(
    outcome: Outcome, resume: Callable[[list[Decision]], Awaitable[Outcome]], approve: Approver
) -> str:
    """Decide each pending call and resume, until the run gives its answer."""
    while isinstance(outcome, list):
        if not outcome:
            raise RuntimeError("the run paused with no pending call")
        # In a thread, so that work which the framework left running can go on and be seen.
        decisions = [await asyncio.to_thread(approve, call) for call in outcome]
        outcome = await resume(decisions)
    return outcome
