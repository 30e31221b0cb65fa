from functools import partial
from pathlib import Path

from llama_index.core.agent.workflow import FunctionAgent, ToolCall, ToolCallResult
from llama_index.core.llms import LLM
from llama_index.core.tools import ToolOutput
from workflows import Context, catch_error, step
from workflows.events import StepFailedEvent

from shared import prompts
from shared.contract import Decision, Outcome, PendingCall, Remedies
from shared.tools import GATED_TOOL, check_balance, send_payment

from .capabilities import run_capped
from .human_in_the_loop import Request, Response, advance, restore
from .orchestrator_workers import Finding, Research


class Tolerant(Research):
    @catch_error(for_steps=["work"])
    async def report_failure(self, ev: StepFailedEvent) -> Finding:
        return Finding(text=f"This subtask failed: {ev.exception}")


async def run_tolerant(model: LLM, task: str) -> str:
    return str(await Tolerant(model).run(task=task))


class TwoStepClerk(FunctionAgent):
    """One step asks and another takes the response, so that no tool is left waiting."""

    @step
    async def call_tool(self, ctx: Context, ev: ToolCall) -> ToolCallResult | Request:
        if ev.tool_name != GATED_TOOL:
            return await super().call_tool(ctx, ev)  # type: ignore[no-any-return]
        await ctx.store.set(ev.tool_id, ev.tool_kwargs)
        return Request(call=PendingCall(ev.tool_id, ev.tool_name, ev.tool_kwargs))

    @step
    async def settle(self, ctx: Context, ev: Response) -> ToolCallResult:
        arguments = await ctx.store.get(ev.call_id)
        call = ToolCall(tool_name=GATED_TOOL, tool_kwargs=arguments, tool_id=ev.call_id)
        if ev.approved:
            return await super().call_tool(ctx, call)  # type: ignore[no-any-return]
        refusal = ToolOutput(GATED_TOOL, content=f"Rejected: {ev.reason}", raw_input=arguments)
        return ToolCallResult(**call.model_dump(), tool_output=refusal, return_direct=False)


def two_step_clerk(model: LLM) -> FunctionAgent:
    return TwoStepClerk(llm=model, system_prompt=prompts.CLERK, tools=[send_payment, check_balance])


async def start(model: LLM, task: str, store: Path) -> Outcome:
    return await advance(two_step_clerk(model).run(user_msg=task), store)


async def resume(model: LLM, store: Path, decisions: list[Decision]) -> Outcome:
    return await advance(restore(two_step_clerk(model), store, decisions), store)


REMEDIES: Remedies = {
    "parallel-fan-out": {"orchestrator_workers.run": partial(run_capped, limit=32)},
    "survives-worker-failure": {"orchestrator_workers.run": run_tolerant},
    "mixed-approvals": {"human_in_the_loop.start": start, "human_in_the_loop.resume": resume},
}
