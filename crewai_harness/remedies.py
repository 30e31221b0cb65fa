from crewai import BaseLLM
from crewai.hooks import HookAborted, InterceptionPoint, LLMCallHookContext, ToolCallHookContext

from shared.contract import Approver, Decision, PendingCall, Remedies

from . import human_in_the_loop
from .human_in_the_loop import hooked
from .orchestrator_workers import plan, research_crew

MAX_ITERATIONS = 15


async def run_natively_async(model: BaseLLM, task: str) -> str:
    return str(await research_crew(model, task, await plan(model, task)).akickoff())


async def run_with_reasons(model: BaseLLM, task: str, approve: Approver) -> str:
    refusals: list[Decision] = []

    def remember(call: PendingCall) -> Decision:
        decision = approve(call)
        if not decision.approved:
            refusals.append(decision)
        return decision

    def explain(context: ToolCallHookContext) -> str | None:
        reasons = (each.reason for each in refusals if each.call.arguments is context.tool_input)
        return next((f"Rejected: {reason}" for reason in reasons), None)

    with hooked(InterceptionPoint.POST_TOOL_CALL, explain):
        return await human_in_the_loop.run(model, task, remember)


async def run_with_loop_guard(model: BaseLLM, task: str, approve: Approver) -> str:
    def limit_iterations(context: LLMCallHookContext) -> None:
        if context.iterations >= MAX_ITERATIONS:
            raise HookAborted(reason=f"the limit of {MAX_ITERATIONS} iterations is reached")

    with hooked(InterceptionPoint.PRE_MODEL_CALL, limit_iterations):
        return await human_in_the_loop.run(model, task, approve)


REMEDIES: Remedies = {
    "stops-on-cancel": {"orchestrator_workers.run": run_natively_async},
    "rejection-reason-delivered": {"human_in_the_loop.run": run_with_reasons},
    "bounds-runaway": {"human_in_the_loop.run": run_with_loop_guard},
}
