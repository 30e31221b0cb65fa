from dataclasses import replace

from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions, query

from shared import prompts
from shared.contract import Approver

from . import human_in_the_loop
from .human_in_the_loop import FREE, GATED
from .model import Model, last_result


def supervisor(clerk: ClaudeAgentOptions) -> ClaudeAgentOptions:
    # In-process tools and their gate belong to the session, and a subagent picks from them.
    worker = AgentDefinition(prompts.CLERK_DESCRIPTION, prompts.CLERK, tools=[GATED, FREE])
    return replace(
        clerk,
        system_prompt=prompts.SUPERVISOR,
        agents={prompts.CLERK_NAME: worker},
        tools=["Agent"],
        allowed_tools=["Agent", FREE],
    )


def build(model: Model, approve: Approver) -> ClaudeAgentOptions:
    return supervisor(human_in_the_loop.build(model, approve))


async def run(model: Model, task: str, approve: Approver) -> str:
    result = await last_result(query(prompt=task, options=build(model, approve)))
    return result.result or ""
