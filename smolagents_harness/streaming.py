from smolagents import MultiStepAgent, RunResult

from shared.contract import Replacements

from .results import finish


def finish_streamed(agent: MultiStepAgent, task: str) -> RunResult:
    for each in (agent, *agent.managed_agents.values()):
        each.stream_outputs = True
    return finish(agent, task)


STREAMED: Replacements = {"results.finish": finish_streamed}
