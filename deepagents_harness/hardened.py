"""A keyed payment, and the same guards on an agent and on each of its subagents."""

import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from deepagents import SubAgent, create_deep_agent
from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT
from langchain.agents.middleware import (
    AgentMiddleware,
    ModelCallLimitMiddleware,
    ModelRequest,
    ModelResponse,
    ToolErrorMiddleware,
)
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage

from shared.contract import Replacements

from .call_id import keyed_payment
from .human_in_the_loop import Agent
from .remedies import report_failure


def require_whole(reply: AIMessage) -> None:
    reason = reply.response_metadata.get("normalized_finish_reason")
    if reason not in ("stop", "tool_call"):
        raise RuntimeError(f"The model's reply is incomplete: {reason}")
    if reply.invalid_tool_calls:
        raise ValueError("The model's tool call is not valid JSON.")
    # A streamed call's unfinished JSON is completed by guessing, so parse what really came.
    for block in reply.content:
        if isinstance(block, dict) and (raw := block.get("arguments") or block.get("partial_json")):
            json.loads(raw)


class WholeReplies(AgentMiddleware):
    """Raises before the reply is saved, so a thread that goes on asks the model again."""

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        response = await handler(request)
        for message in response.result:
            if isinstance(message, AIMessage):
                require_whole(message)
        return response


def guards() -> list[AgentMiddleware[Any, Any, Any]]:
    return [WholeReplies(), ModelCallLimitMiddleware(run_limit=25, exit_behavior="error")]


def create_guarded_agent(
    model: BaseChatModel, subagents: Sequence[SubAgent] = (), **options: Any
) -> Agent:
    # Subagents inherit tools but no middleware. That includes the built-in one, so it is restated.
    guarded: list[SubAgent] = [
        {**each, "middleware": [*each.get("middleware", []), *guards()]}
        for each in (GENERAL_PURPOSE_SUBAGENT, *subagents)
    ]
    middleware = [*guards(), ToolErrorMiddleware(report_failure, tools=["task"])]
    return create_deep_agent(model, subagents=guarded, middleware=middleware, **options)


REPLACES: Replacements = {
    "human_in_the_loop.create_deep_agent": create_guarded_agent,
    "human_in_the_loop.send_payment": keyed_payment,
}
