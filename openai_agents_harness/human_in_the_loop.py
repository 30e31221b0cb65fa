import json
from pathlib import Path

from agents import Agent, Model, Runner, RunState, function_tool

from shared import prompts
from shared.contract import Decision, Outcome, PendingCall
from shared.tools import check_balance, send_payment


def clerk(model: Model) -> Agent:
    return Agent(
        name=prompts.CLERK_NAME,
        instructions=prompts.CLERK,
        model=model,
        tools=[function_tool(send_payment, needs_approval=True), function_tool(check_balance)],
    )


async def advance(agent: Agent, task_or_state: str | RunState, store: Path) -> Outcome:
    result = await Runner.run(agent, task_or_state)
    if not result.interruptions:
        return result.final_output_as(str)
    (store / "state.json").write_text(result.to_state().to_string())
    return [
        PendingCall(item.call_id or "", item.name or "", json.loads(item.arguments or "{}"))
        for item in result.interruptions
    ]


async def decide(agent: Agent, store: Path, decisions: list[Decision]) -> Outcome:
    state = await RunState.from_string(agent, (store / "state.json").read_text())
    waiting = {item.call_id: item for item in state.get_interruptions()}
    for decision in decisions:
        if decision.approved:
            state.approve(waiting[decision.call.id])
        else:
            state.reject(waiting[decision.call.id], rejection_message=decision.reason or None)
    return await advance(agent, state, store)


async def start(model: Model, task: str, store: Path) -> Outcome:
    return await advance(clerk(model), task, store)


async def resume(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    return await decide(clerk(model), store, decisions)
