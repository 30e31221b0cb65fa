from pydantic_ai import AgentRunResult, RunContext
from pydantic_ai.capabilities import Hooks
from pydantic_ai.exceptions import ModelAPIError, OutputTokenLimitExceeded
from pydantic_ai.models import Model
from pydantic_ai.models.fallback import FallbackModel

from shared.contract import Endpoint, Remedies

from .model import make_model
from .orchestrator_workers import Research, build, researcher


async def report_failure(ctx: RunContext, *, error: BaseException) -> AgentRunResult[str]:
    # The hook also sees cancellation, which must go on.
    if not isinstance(error, ModelAPIError):
        raise error
    return AgentRunResult(f"This subtask failed: {error}")


async def run_with_error_hook(model: Model, task: str) -> str:
    worker = researcher(model, capabilities=[Hooks(run_error=report_failure)])
    return await build(model, worker).run(state=Research(task))


def refuse_cut_replies(endpoint: Endpoint) -> Model:
    """With no second model to fall back to, a rejected reply raises."""
    return FallbackModel(make_model(endpoint), fallback_on=(OutputTokenLimitExceeded,))


REMEDIES: Remedies = {
    "survives-worker-failure": {"orchestrator_workers.run": run_with_error_hook},
    "detects-cut-reply": {"model.make_model": refuse_cut_replies},
}
