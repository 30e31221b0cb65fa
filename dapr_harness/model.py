from dapr_agents import OpenAIChatClient

from shared.contract import Endpoint

from . import sidecar


def make_model(endpoint: Endpoint) -> OpenAIChatClient:
    sidecar.read_address()
    return OpenAIChatClient(  # type: ignore[abstract, unused-ignore]
        model=endpoint.model, base_url=endpoint.base_url, api_key=endpoint.api_key
    )
