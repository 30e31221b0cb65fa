import json
import os

from dapr.conf import Settings, settings
from dapr.ext.workflow import WorkflowState, WorkflowStatus
from dapr_agents import OpenAIChatClient

from shared.contract import Endpoint


def make_model(endpoint: Endpoint) -> OpenAIChatClient:
    # Dapr reads its variables on import, which is before this process was given a sidecar.
    vars(settings).update(vars(Settings()))  # type: ignore[no-untyped-call]
    return OpenAIChatClient(  # type: ignore[abstract, unused-ignore]
        model=endpoint.model, base_url=endpoint.base_url, api_key=endpoint.api_key
    )


def agent_name(name: str) -> str:
    """On a sidecar that outlives a run, an agent takes over what its namesakes left unfinished."""
    return name + os.environ.get("AGENT_NAME_SUFFIX", "")


def answer(state: WorkflowState | None) -> str:
    """A workflow that fails raises nothing in its caller."""
    if state is None:
        raise LookupError("the sidecar knows no such workflow")
    if state.runtime_status != WorkflowStatus.COMPLETED:
        failure = state.failure_details
        raise RuntimeError(failure.message if failure else state.runtime_status.name)
    return json.loads(state.serialized_output)["content"] or ""
