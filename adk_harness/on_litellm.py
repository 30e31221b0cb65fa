from google.adk.models import BaseLlm
from google.adk.models.lite_llm import LiteLlm

from shared.contract import Endpoint, Replacements


def make_model(endpoint: Endpoint) -> BaseLlm:
    return LiteLlm(f"openai/{endpoint.model}", api_base=endpoint.base_url, api_key=endpoint.api_key)


REPLACES: Replacements = {"model.make_model": make_model}
