"""The client's `stream()` helper, which puts the chunks back together."""

from typing import Any

from openai.types.chat import ChatCompletion

from shared.contract import Replacements

from .model import Model


async def complete(model: Model, messages: list[Any], **options: Any) -> ChatCompletion:
    async with model.client.chat.completions.stream(
        model=model.name, messages=messages, stream_options={"include_usage": True}, **options
    ) as stream:
        return await stream.get_final_completion()


STREAMED: Replacements = {"model.complete": complete}
