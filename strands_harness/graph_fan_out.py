"""The fan-out as a `Graph`, whose session is saved after each node."""

from pathlib import Path

from pydantic import BaseModel
from strands import Agent
from strands.models import Model
from strands.multiagent import GraphBuilder, Status

from shared import prompts

from .human_in_the_loop import session
from .results import answer


class StructuredOutput(BaseModel):
    """The plan."""

    subtasks: list[str]


async def start(model: Model, task: str, store: Path) -> str:
    planner = Agent(model, system_prompt=prompts.PLANNER, callback_handler=None)
    plan = await planner.invoke_async(task, structured_output_model=StructuredOutput)
    # A session holds a graph's progress but not its nodes, so the caller keeps the plan.
    (store / "plan.json").write_text(str(plan), "utf-8")
    return await resume(model, task, store)


async def resume(model: Model, task: str, store: Path) -> str:
    plan = StructuredOutput.model_validate_json((store / "plan.json").read_bytes())
    builder = GraphBuilder()
    synthesizer = Agent(model, system_prompt=prompts.SYNTHESIZER, callback_handler=None)
    builder.add_node(synthesizer, "synthesizer")
    for number, subtask in enumerate(plan.subtasks):
        # Every entry node gets the same input, so a worker's subtask goes in its instructions.
        worker = Agent(model, system_prompt=f"{prompts.WORKER}\n{subtask}", callback_handler=None)
        builder.add_edge(builder.add_node(worker, f"worker-{number}"), "synthesizer")
    builder.set_session_manager(session(store))
    result = await builder.build().invoke_async(task)
    if result.status != Status.COMPLETED:
        raise RuntimeError(f"the graph stopped early: {result.status.value}")
    return answer(result.results["synthesizer"].get_agent_results()[0])
