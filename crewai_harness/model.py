from crewai import LLM, BaseLLM

from shared.contract import Endpoint


def make_model(endpoint: Endpoint) -> BaseLLM:
    return LLM(
        model=endpoint.model,
        provider="openai",
        base_url=endpoint.base_url,
        api_key=endpoint.api_key,
    )
