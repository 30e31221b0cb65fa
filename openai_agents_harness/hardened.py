"""Pays once: each payment has an idempotency key, and the first decision on a call stands."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from uuid import uuid4

from agents import Agent, Model, Runner, RunState, function_tool
from agents.tool_context import ToolContext

from shared import prompts
from shared.contract import Decision, Outcome, Replacements
from shared.tools import check_balance, send_payment_once

from . import human_in_the_loop as gate
from . import nested_approval


def send_payment(context: ToolContext[dict[str, str]], recipient: str, amount: int) -> str:
    """Send a payment. This cannot be undone."""
    # Both ids are saved with the RunState. Some providers use a call's id again in other runs.
    key = f"{context.context['run_id']}:{context.tool_call_id}"
    return send_payment_once(recipient, amount, idempotency_key=key)


def build(model: Model) -> Agent:
    # An error ends the run: told of it, the model might pay again under a new key.
    pay = function_tool(send_payment, needs_approval=True, failure_error_function=None)
    return Agent(
        name=prompts.CLERK_NAME,
        instructions=prompts.CLERK,
        model=model,
        tools=[pay, function_tool(check_balance)],
    )


def first(decision: Decision, store: Path) -> Decision:
    """So that no approval undoes a rejection, and no rejection hides a payment."""
    file = store / f"{sha256(decision.call.id.encode()).hexdigest()}.decision"
    with NamedTemporaryFile("w", dir=store) as draft, suppress(FileExistsError):
        json.dump({"approved": decision.approved, "reason": decision.reason}, draft)
        draft.flush()
        os.link(draft.name, file)
    return replace(decision, **json.loads(file.read_text()))


async def advance(agent: Agent, step: str | RunState, store: Path) -> Outcome:
    context = {"run_id": uuid4().hex} if isinstance(step, str) else None
    result = await Runner.run(agent, step, context=context)
    # Saved aside and then moved, so that a crash never leaves half a state.
    with TemporaryDirectory(dir=store) as draft:
        reached = gate.outcome(result, Path(draft))
        if result.interruptions:
            Path(draft, "state.json").replace(store / "state.json")
    return reached


async def resume(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    return await gate.resume(model, store, [first(each, store) for each in decisions])


async def resume_nested(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    return await nested_approval.resume(model, store, [first(each, store) for each in decisions])


REPLACES: Replacements = {
    "human_in_the_loop.build": build,
    "human_in_the_loop.advance": advance,
    "human_in_the_loop.resume": resume,
    "nested_approval.resume": resume_nested,
}
