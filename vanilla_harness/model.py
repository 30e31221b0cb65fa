from dataclasses import dataclass
from typing import Any

from openai import AsyncOpenAI
from openai.types.chat import ChatCompletion

from shared.contract import Endpoint


@dataclass(frozen=True)
class Model:
    client: AsyncOpenAI
    name: str


def make_model(endpoint: Endpoint) -> Model:
    return Model(AsyncOpenAI(base_url=endpoint.base_url, api_key=endpoint.api_key), endpoint.model)


async def complete(model: Model, messages: list[Any], **options: Any) -> ChatCompletion:
    completion: ChatCompletion = await model.client.chat.completions.create(
        model=model.name, messages=messages, **options
    )
    return completion
