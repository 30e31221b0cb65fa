from dataclasses import replace

from claude_agent_sdk import AgentDefinition, ClaudeAgentOptions, query

from shared import prompts

from .model import Model, last_result


def orchestrator(model: Model) -> ClaudeAgentOptions:
    # A subagent with no list of tools inherits its parent's.
    worker = AgentDefinition(prompts.WORKER_DESCRIPTION, prompts.WORKER, tools=[])
    return replace(
        model,
        system_prompt=prompts.ORCHESTRATOR,
        agents={prompts.WORKER_NAME: worker},
        tools=["Agent"],
        allowed_tools=["Agent"],
    )


async def run(model: Model, task: str) -> str:
    result = await last_result(query(prompt=task, options=orchestrator(model)))
    return result.result or ""
