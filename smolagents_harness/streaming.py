from smolagents import RunResult, ToolCallingAgent

from shared.contract import Replacements

from .results import finish


def finish_streamed(agent: ToolCallingAgent, task: str) -> RunResult:
    for each in (agent, *agent.managed_agents.values()):
        each.stream_outputs = True
    return finish(agent, task)


STREAMED: Replacements = {"results.finish": finish_streamed}
