from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from llama_index.core.llms import LLM

from shared import prompts
from shared.contract import Approver

from . import human_in_the_loop
from .human_in_the_loop import advance


def build(model: LLM) -> AgentWorkflow:
    # A handoff keeps the clerk in this run. Called from a tool, it would pause a run of its own.
    supervisor = FunctionAgent(
        name="supervisor",
        description="Supervises payments.",
        llm=model,
        system_prompt=prompts.SUPERVISOR,
    )
    clerk = human_in_the_loop.build(model)
    return AgentWorkflow(agents=[supervisor, clerk], root_agent=supervisor.name)


async def run(model: LLM, task: str, approve: Approver) -> str:
    return await advance(build(model).run(user_msg=task), approve)
