from pathlib import Path

from deepagents import SubAgent, create_deep_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage
from langgraph.types import Checkpointer

from shared import prompts
from shared.contract import Decision, Outcome
from shared.tools import GATED_TOOL, check_balance, send_payment

from .human_in_the_loop import Agent, advance, answers, checkpoints


def clerk() -> SubAgent:
    return {
        "name": prompts.CLERK_NAME,
        "description": prompts.CLERK_DESCRIPTION,
        "system_prompt": prompts.CLERK,
        "tools": [send_payment, check_balance],
        "interrupt_on": {GATED_TOOL: True},
    }


def build(model: BaseChatModel, checkpointer: Checkpointer) -> Agent:
    return create_deep_agent(
        model, system_prompt=prompts.SUPERVISOR, subagents=[clerk()], checkpointer=checkpointer
    )


async def start(model: BaseChatModel, task: str, store: Path) -> Outcome:
    async with checkpoints(store) as saver:
        return await advance(build(model, saver), {"messages": [HumanMessage(task)]})


async def resume(model: BaseChatModel, store: Path, decisions: list[Decision]) -> Outcome:
    async with checkpoints(store) as saver:
        return await advance(build(model, saver), answers(decisions))
