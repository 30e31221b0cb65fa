from strands.models.openai import OpenAIModel

from shared.contract import Endpoint


def make_model(endpoint: Endpoint) -> OpenAIModel:
    """Give this to every `Agent`: one that has no model calls Amazon Bedrock."""
    return OpenAIModel(
        client_args={"base_url": endpoint.base_url, "api_key": endpoint.api_key},
        model_id=endpoint.model,
    )
