from crewai import Agent, BaseLLM, Crew, Task
from crewai.hooks import InterceptionPoint

from shared import prompts
from shared.contract import Approver

from .human_in_the_loop import gate, hooked, make_clerk


async def run(model: BaseLLM, task: str, approve: Approver) -> str:
    clerk = make_clerk(model)
    supervisor = Agent(
        role="supervisor", goal=prompts.SUPERVISOR, backstory="", llm=model, allow_delegation=True
    )
    request = Task(description=task, expected_output="A report.", agent=supervisor)
    with hooked(InterceptionPoint.PRE_TOOL_CALL, gate(clerk, approve)):
        return str(await Crew(agents=[supervisor, clerk], tasks=[request]).akickoff())
