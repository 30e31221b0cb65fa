"""The two official SDKs behind one small interface. Each validates replies against its models."""

import json
from dataclasses import dataclass

import anthropic
import openai

from shared.contract import Usage

MODEL = "fake-model"
SCHEMAS = {
    "send_payment": {
        "type": "object",
        "properties": {"recipient": {"type": "string"}, "amount": {"type": "integer"}},
        "required": ["recipient", "amount"],
    },
    "check_balance": {"type": "object", "properties": {"account": {"type": "string"}}},
    "researcher": {"type": "object", "properties": {"subtask": {"type": "string"}}},
}


@dataclass
class Heard:
    text: str
    calls: list[tuple[str, str, object]]
    """Id, name and arguments."""
    stop: str
    usage: Usage
    message: dict
    """As the next request repeats it."""


def _connect(sdk, kind, base_url):
    return kind(
        base_url=base_url,
        api_key="not-a-key",
        max_retries=0,
        timeout=30,
        http_client=sdk.DefaultHttpxClient(trust_env=False),
        _strict_response_validation=True,
    )


class OpenAIChat:
    sdk = openai
    END, TOOLS, CUT = "stop", "tool_calls", "length"
    ONE_CALL = {"parallel_tool_calls": False}
    NO_CALL = {"tool_choice": "none"}

    def __init__(self, root_url, streamed):
        self.client = _connect(openai, openai.OpenAI, f"{root_url}/v1")
        self.streamed = streamed

    @staticmethod
    def request(system, task, *later, schemas=SCHEMAS):
        opening = [{"role": "system", "content": system}, {"role": "user", "content": task}]
        tools = [
            {"type": "function", "function": {"name": name, "parameters": schema}}
            for name, schema in schemas.items()
        ]
        return {"model": MODEL, "messages": [*opening, *later], "tools": tools}

    @staticmethod
    def results(by_id):
        return [{"role": "tool", "tool_call_id": id, "content": text} for id, text in by_id.items()]

    def ask(self, *conversation, **options):
        request = self.request(*conversation) | options
        if self.streamed:
            usage = {"include_usage": True}
            with self.client.chat.completions.stream(**request, stream_options=usage) as stream:
                completion = stream.until_done().current_completion_snapshot
        else:
            completion = self.client.chat.completions.create(**request)
        (choice,) = completion.choices
        calls = [
            (call.id, call.function.name, _whole(call.function.arguments))
            for call in choice.message.tool_calls or []
        ]
        usage = Usage(completion.usage.prompt_tokens, completion.usage.completion_tokens)
        assert completion.usage.total_tokens == usage.input_tokens + usage.output_tokens
        message = choice.message.to_dict(exclude_none=True)
        return Heard(choice.message.content or "", calls, choice.finish_reason, usage, message)

    def parse(self, shape, system, task):
        request = self.request(system, task) | {"tools": openai.omit, "response_format": shape}
        if not self.streamed:
            return self.client.chat.completions.parse(**request).choices[0].message.parsed
        with self.client.chat.completions.stream(**request) as stream:
            return stream.get_final_completion().choices[0].message.parsed

    @staticmethod
    def message_of(error):
        return openai.types.ErrorObject.model_validate(error.body).message


class AnthropicMessages:
    sdk = anthropic
    END, TOOLS, CUT = "end_turn", "tool_use", "max_tokens"
    ONE_CALL = {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}
    NO_CALL = {"tool_choice": {"type": "none"}}

    def __init__(self, root_url, streamed):
        self.client = _connect(anthropic, anthropic.Anthropic, root_url)
        self.streamed = streamed

    @staticmethod
    def request(system, task, *later, schemas=SCHEMAS):
        return {
            "model": MODEL,
            "max_tokens": 1000,
            "system": system,
            "messages": [{"role": "user", "content": task}, *later],
            "tools": [{"name": name, "input_schema": schema} for name, schema in schemas.items()],
        }

    @staticmethod
    def results(by_id):
        blocks = [
            {"type": "tool_result", "tool_use_id": id, "content": text}
            for id, text in by_id.items()
        ]
        return [{"role": "user", "content": blocks}]

    def ask(self, *conversation, **options):
        request = self.request(*conversation) | options
        if self.streamed:
            with self.client.messages.stream(**request) as stream:
                reply = stream.get_final_message()
        else:
            reply = self.client.messages.create(**request)
        return Heard(
            "".join(block.text for block in reply.content if block.type == "text"),
            [(b.id, b.name, b.input) for b in reply.content if b.type == "tool_use"],
            reply.stop_reason,
            Usage(reply.usage.input_tokens, reply.usage.output_tokens),
            {"role": "assistant", "content": reply.content},
        )

    def parse(self, shape, system, task):
        request = self.request(system, task) | {"tools": anthropic.omit, "output_format": shape}
        if not self.streamed:
            return self.client.messages.parse(**request).parsed_output
        with self.client.messages.stream(**request) as stream:
            return stream.get_final_message().parsed_output

    @staticmethod
    def message_of(error):
        return anthropic.types.ErrorResponse.model_validate(error.body).error.message


def _whole(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        return None
