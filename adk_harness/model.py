from google.adk.integrations.openai import OpenAILlm

from shared.contract import Endpoint


def make_model(endpoint: Endpoint) -> OpenAILlm:
    return OpenAILlm(model=endpoint.model, base_url=endpoint.base_url, api_key=endpoint.api_key)
