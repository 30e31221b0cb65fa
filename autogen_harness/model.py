from autogen_core.models import ChatCompletionClient, ModelFamily, ModelInfo
from autogen_ext.models.openai import OpenAIChatCompletionClient

from shared.contract import Endpoint

Model = ChatCompletionClient

# The client refuses a model name that it does not know, unless it is told what the model can do.
MODEL_INFO = ModelInfo(
    family=ModelFamily.UNKNOWN,
    function_calling=True,
    json_output=True,
    structured_output=True,
    vision=False,
)


def make_model(endpoint: Endpoint) -> Model:
    return OpenAIChatCompletionClient(
        model=endpoint.model,
        base_url=endpoint.base_url,
        api_key=endpoint.api_key,
        model_info=MODEL_INFO,
    )
