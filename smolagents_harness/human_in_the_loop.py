import asyncio
from inspect import Parameter, signature
from uuid import uuid4

from smolagents import Model, Tool, ToolCallingAgent

from shared import prompts
from shared.contract import Approver, PendingCall
from shared.tools import FREE_TOOL, GATED_TOOL, check_balance, send_payment

from .results import answer


# Classes, because `@tool` refuses a function whose docstring does not describe each argument.
class SendPayment(Tool):
    name = GATED_TOOL
    description = send_payment.__doc__ or ""
    inputs = {
        "recipient": {"type": "string", "description": ""},
        "amount": {"type": "integer", "description": ""},
    }
    output_type = "string"

    def __init__(self, approve: Approver) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.approve = approve

    def forward(self, recipient: str, amount: int) -> str:
        # Glue: smolagents has no tool approval, and its step callbacks run after the tool.
        call = PendingCall(uuid4().hex, self.name, {"recipient": recipient, "amount": amount})
        decision = self.approve(call)
        if not decision.approved:
            return f"Rejected: {decision.reason}"
        return send_payment(recipient, amount)


class CheckBalance(Tool):
    name = FREE_TOOL
    description = check_balance.__doc__ or ""
    output_type = "string"
    forward = staticmethod(check_balance)

    def __init__(self) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.inputs = {"account": {"type": "string", "description": ""}}
        # As `@tool` would mark an argument that has a default.
        if signature(check_balance).parameters["account"].default is not Parameter.empty:
            self.inputs["account"]["nullable"] = True


def build(model: Model, approve: Approver) -> ToolCallingAgent:
    tools = [SendPayment(approve), CheckBalance()]
    return ToolCallingAgent(tools, model, instructions=prompts.CLERK)


async def run(model: Model, task: str, approve: Approver) -> str:
    return await asyncio.to_thread(answer, build(model, approve), task)
