import json
from pathlib import Path
from typing import Any

from agent_framework import (
    Agent,
    Content,
    FileCheckpointStorage,
    Workflow,
    WorkflowBuilder,
    WorkflowCheckpoint,
    WorkflowRunResult,
    tool,
)

from shared import prompts
from shared.contract import Decision, Outcome, PendingCall
from shared.tools import check_balance, send_payment

from .model import Model


def clerk(model: Model) -> Agent:
    return Agent(
        client=model,
        name=prompts.CLERK_NAME,
        description=prompts.CLERK_DESCRIPTION,
        instructions=prompts.CLERK,
        tools=[tool(send_payment, approval_mode="always_require"), check_balance],
    )


def build(model: Model, store: Path) -> Workflow:
    # Checkpoints are found by the workflow's name, and the default name is random.
    return WorkflowBuilder(
        name="payments",
        start_executor=clerk(model),
        checkpoint_storage=FileCheckpointStorage(store),
    ).build()


def outcome(result: WorkflowRunResult) -> Outcome:
    requests = [event.data for event in result.get_request_info_events()]
    # A response is made from its request, so the caller keeps the whole request.
    pending = [
        PendingCall(
            json.dumps(each.to_dict()),
            each.function_call.name,
            each.function_call.parse_arguments(),
        )
        for each in requests
    ]
    return pending or str(result.get_outputs()[-1].text)


def response_to(decision: Decision) -> Content:
    request = Content.from_dict(json.loads(decision.call.id))
    # A response is yes or no: it has no field for the approver's reason.
    return request.to_function_approval_response(decision.approved)


def answers(decisions: list[Decision]) -> dict[str, Content]:
    return {str(each.id): each for each in map(response_to, decisions)}


async def advance(workflow: Workflow, task: str | None = None, **options: Any) -> Outcome:
    return outcome(await workflow.run(task, **options))


async def start(model: Model, task: str, store: Path) -> Outcome:
    return await advance(build(model, store), task)


async def latest(workflow: Workflow, store: Path) -> WorkflowCheckpoint:
    checkpoint = await FileCheckpointStorage(store).get_latest(workflow_name=workflow.name)
    if checkpoint is None:
        raise LookupError(f"no checkpoint in {store}")
    return checkpoint


async def resume(model: Model, store: Path, decisions: list[Decision]) -> Outcome:
    workflow = build(model, store)
    checkpoint = await latest(workflow, store)
    return await advance(
        workflow, checkpoint_id=checkpoint.checkpoint_id, responses=answers(decisions)
    )
