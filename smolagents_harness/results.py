"""Runs an agent to its answer."""

from smolagents import ToolCallingAgent


def answer(agent: ToolCallingAgent, task: str) -> str:
    """Blocks. At its step limit an agent makes up a last answer, and only `state` tells."""
    result = agent.run(task, return_full_result=True)
    if result.state != "success":
        raise RuntimeError(f"the agent stopped early: {result.state}")
    return str(result.output)
