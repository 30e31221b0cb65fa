"""Runs an agent to its answer."""

from smolagents import MultiStepAgent, RunResult


def finish(agent: MultiStepAgent, task: str) -> RunResult:
    """Blocks. At its step limit an agent makes up a last answer, and only `state` tells."""
    result: RunResult = agent.run(task, return_full_result=True)
    if result.state != "success":
        raise RuntimeError(f"the agent stopped early: {result.state}")
    return result


def answer(agent: MultiStepAgent, task: str) -> str:
    return str(finish(agent, task).output)
