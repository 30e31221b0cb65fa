from typing import Any

from agent_framework import SupportsChatGetResponse
from agent_framework.openai import OpenAIChatCompletionClient

from shared.contract import Endpoint

Model = SupportsChatGetResponse[Any]


def make_model(endpoint: Endpoint) -> Model:
    # Not OpenAIChatClient, which speaks the Responses API.
    return OpenAIChatCompletionClient(
        model=endpoint.model, base_url=endpoint.base_url, api_key=endpoint.api_key
    )
