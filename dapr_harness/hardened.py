"""Pays once, passes on the approver's reason, takes only whole replies, and fans out widely."""

from collections.abc import Iterator
from typing import Any

from dapr_agents import DurableAgent, OpenAIChatClient
from dapr_agents.agents.configs import WorkflowRetryPolicy
from dapr_agents.hooks import BeforeToolHook, HookDecision, Hooks, LLMHookContext, Mutate
from dapr_agents.llm.chat import ChatClientBase
from dapr_agents.types.message import LLMChatResponse, LLMChatResponseChunk

from shared.contract import Decision, Replacements
from shared.tools import GATED_TOOL

from . import more_threads
from .call_id import keyed_clerk
from .human_in_the_loop import deliver, gate


def check_ending(finish_reason: str | None) -> None:
    if finish_reason not in ("stop", "tool_calls"):
        raise ValueError(f"the model's reply is not whole: finish_reason is {finish_reason}")


def whole_stream(chunks: Iterator[LLMChatResponseChunk]) -> Iterator[LLMChatResponseChunk]:
    finish_reason = None
    for chunk in chunks:
        finish_reason = chunk.result.finish_reason or finish_reason
        yield chunk
    check_ending(finish_reason)


class WholeReplies(OpenAIChatClient):
    """No hook is shown why a reply ended. When this raises, the agent retries the activity."""

    def generate(self, *args: Any, **options: Any) -> Any:
        reply: Any = super().generate(*args, **options)
        if options.get("stream"):
            return whole_stream(reply)
        if isinstance(reply, LLMChatResponse):
            choice = reply.results[0]
            check_ending(choice.finish_reason)
            # The client drops a call whose arguments are not JSON.
            if choice.finish_reason == "tool_calls" and not choice.message.tool_calls:
                raise ValueError("the model's tool call is broken")
        return reply


def build(model: ChatClientBase, gate: BeforeToolHook = gate) -> DurableAgent:
    def with_reason(message: dict[str, Any]) -> dict[str, Any]:
        if message["role"] == "tool" and message.get("name") == GATED_TOOL:
            kept = agent.state_store.load(key=f"reason:{message['tool_call_id']}", default={})
            if kept:
                return {**message, "content": f"{message['content']} Approver: {kept['reason']}"}
        return message

    def add_reasons(call: LLMHookContext) -> HookDecision:
        return Mutate(payload={"messages": list(map(with_reason, call.payload["messages"]))})

    hooks = Hooks(before_tool_call=[gate], before_llm_call=[add_reasons])
    # The client backs off too, within each of the activity's attempts.
    agent = keyed_clerk(model, hooks, retry_policy=WorkflowRetryPolicy(initial_backoff_seconds=1))
    return agent


def deliver_with_reasons(agent: DurableAgent, decisions: list[Decision]) -> None:
    # The workflow drops the reason, so it goes through the state store, ahead of the decision.
    reasons = {each.call.id: each.reason for each in decisions if not each.approved}
    for asked in agent.list_pending_approvals():
        if reason := reasons.get(f"{asked['instance_id']}/{asked['approval_request_id']}"):
            agent.state_store.save(key=f"reason:{asked['tool_call_id']}", value={"reason": reason})
    deliver(agent, decisions)


REPLACES: Replacements = {
    **more_threads.REPLACES,
    "model.OpenAIChatClient": WholeReplies,
    "human_in_the_loop.build": build,
    "human_in_the_loop.deliver": deliver_with_reasons,
    "capabilities.clerk_with": build,
}
