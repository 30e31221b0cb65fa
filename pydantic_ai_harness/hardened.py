"""Pays once, refuses a cut reply, and outlives a failed worker."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from pydantic_ai import Agent, AgentRunResult, ModelResponse, RunContext
from pydantic_ai.capabilities import Hooks
from pydantic_ai.exceptions import ModelAPIError, UnexpectedModelBehavior
from pydantic_ai.models import Model, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel

from shared import prompts
from shared.contract import Endpoint, Replacements
from shared.tools import send_payment_once

from .model import make_model


def send_payment(ctx: RunContext, recipient: str, amount: int) -> str:
    """Send a payment. This cannot be undone."""
    # Both ids are saved with the pause, so every attempt at this call has the same key.
    return send_payment_once(recipient, amount, f"{ctx.conversation_id}:{ctx.tool_call_id}")


def whole(response: ModelResponse) -> ModelResponse:
    # A stream that ends early has no finish reason.
    if response.finish_reason in ("length", "content_filter", "error", None):
        raise UnexpectedModelBehavior(f"the reply is cut: finish_reason={response.finish_reason}")
    return response


class WholeReplies(WrapperModel):
    """On the model, the check covers every agent, however it is run."""

    async def request(self, *args: Any, **kwargs: Any) -> ModelResponse:
        return whole(await super().request(*args, **kwargs))

    @asynccontextmanager
    async def request_stream(self, *args: Any, **kwargs: Any) -> AsyncIterator[StreamedResponse]:
        async with super().request_stream(*args, **kwargs) as stream:
            yield stream
            if not stream.cancelled:
                whole(stream.get())


def checked_model(endpoint: Endpoint) -> Model:
    return WholeReplies(make_model(endpoint))


async def report_failure(ctx: RunContext, *, error: BaseException) -> AgentRunResult[str]:
    # The hook also sees cancellation, which must go on.
    if not isinstance(error, ModelAPIError | UnexpectedModelBehavior):
        raise error
    return AgentRunResult(f"This subtask failed: {error}")


def researcher(model: Model) -> Agent:
    hooks = Hooks(run_error=report_failure)
    return Agent(model, name=prompts.WORKER_NAME, instructions=prompts.WORKER, capabilities=[hooks])


REPLACES: Replacements = {
    "model.make_model": checked_model,
    "orchestrator_workers.researcher": researcher,
    "human_in_the_loop.send_payment": send_payment,
}
