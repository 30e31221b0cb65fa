import openai
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from official_clients.common import MODEL, SCHEMAS, Failure, Heard, connect, retry_after, whole
from shared.contract import Usage

_RESPONSE_EVENT = TypeAdapter(ResponseStreamEvent)


class _OpenAI:
    ERROR = openai.APIStatusError
    ONE_CALL = {"parallel_tool_calls": False}
    NO_CALL = {"tool_choice": "none"}
    ANY_CALL = {"tool_choice": "required"}
    RATE_LIMITED = "rate_limit_exceeded"

    def __init__(self, root_url, streamed):
        self.client = connect(openai, openai.OpenAI, f"{root_url}/v1")
        self.streamed = streamed

    @staticmethod
    def user(text):
        return {"role": "user", "content": text}

    @staticmethod
    def check_error(data, response):
        assert openai.types.ErrorObject.model_validate(data["error"]).message

    @staticmethod
    def failure(error):
        body = openai.types.ErrorObject.model_validate(error.body)
        return Failure(error.status_code, body.message, body.code, retry_after(error))


class OpenAIChat(_OpenAI):
    WIRE, MODEL = "openai-chat", MODEL
    END, TOOLS, CUT = "stop", "tool_calls", "length"
    JSON_MODE = {"response_format": {"type": "json_object"}}
    BUILT_IN = {"type": "custom", "custom": {"name": "shell"}}

    @staticmethod
    def request(system, task, *later, schemas=SCHEMAS):
        opening = [{"role": "system", "content": system}, {"role": "user", "content": task}]
        tools = [
            {"type": "function", "function": {"name": name, "parameters": schema}}
            for name, schema in schemas.items()
        ]
        return {"model": MODEL, "messages": [*opening, *later], "tools": tools}

    @staticmethod
    def called(identity, name):
        call = {"id": identity, "type": "function", "function": {"name": name, "arguments": "{}"}}
        return {"role": "assistant", "tool_calls": [call]}

    @staticmethod
    def results(by_id):
        return [{"role": "tool", "tool_call_id": id, "content": text} for id, text in by_id.items()]

    @staticmethod
    def forced(name):
        return {"tool_choice": {"type": "function", "function": {"name": name}}}

    @staticmethod
    def structured(schema, strict=False):
        wanted = {"name": "wanted", "schema": schema, "strict": strict}
        return {"response_format": {"type": "json_schema", "json_schema": wanted}}

    @staticmethod
    def check_shape(data, streamed):
        (ChatCompletionChunk if streamed else ChatCompletion).model_validate(data)

    def complete(self, request):
        if not self.streamed:
            return self.client.chat.completions.create(**request)
        usage = {"include_usage": True}
        with self.client.chat.completions.stream(**request, stream_options=usage) as stream:
            return stream.until_done().current_completion_snapshot

    def send(self, request):
        completion = self.complete(request)
        (choice,) = completion.choices
        calls = [
            (call.id, call.function.name, whole(call.function.arguments))
            for call in choice.message.tool_calls or []
        ]
        if usage := completion.usage:
            assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens
            usage = Usage(usage.prompt_tokens, usage.completion_tokens)
        said = [choice.message.to_dict(exclude_none=True)]
        return Heard(choice.message.content or "", calls, choice.finish_reason, usage, said)

    def parse(self, shape, system, task):
        request = self.request(system, task) | {"tools": openai.omit, "response_format": shape}
        if not self.streamed:
            return self.client.chat.completions.parse(**request).choices[0].message.parsed
        with self.client.chat.completions.stream(**request) as stream:
            return stream.get_final_completion().choices[0].message.parsed


class OpenAIResponses(_OpenAI):
    WIRE, MODEL = "openai-responses", MODEL
    END, TOOLS, CUT = "completed", "completed", "incomplete"
    JSON_MODE = {"text": {"format": {"type": "json_object"}}}
    BUILT_IN = {"type": "web_search"}

    @classmethod
    def request(cls, system, task, *later, schemas=SCHEMAS):
        tools = [{"type": "function", "name": n, "parameters": s} for n, s in schemas.items()]
        items = [cls.user(task), *later]
        return {"model": MODEL, "instructions": system, "input": items, "tools": tools}

    @staticmethod
    def called(identity, name):
        return {"type": "function_call", "call_id": identity, "name": name, "arguments": "{}"}

    @staticmethod
    def results(by_id):
        kind = "function_call_output"
        return [{"type": kind, "call_id": id, "output": text} for id, text in by_id.items()]

    @staticmethod
    def forced(name):
        return {"tool_choice": {"type": "function", "name": name}}

    @staticmethod
    def structured(schema, strict=False):
        wanted = {"type": "json_schema", "name": "wanted", "schema": schema, "strict": strict}
        return {"text": {"format": wanted}}

    @staticmethod
    def check_shape(data, streamed):
        # These are the request's own, sent back.
        echoed = {"tools": [], "tool_choice": "auto", "text": None}
        echoed |= {"metadata": None, "reasoning": None}
        if not streamed:
            Response.model_validate(data | echoed)
        elif "response" in data:
            _RESPONSE_EVENT.validate_python(data | {"response": data["response"] | echoed})
        else:
            _RESPONSE_EVENT.validate_python(data)

    def complete(self, request):
        if not self.streamed:
            return self.client.responses.create(**request)
        with self.client.responses.stream(**request) as stream:
            self.events = list(stream)
        assert [event.sequence_number for event in self.events] == list(range(len(self.events)))
        return [event.response for event in self.events if hasattr(event, "response")][-1]

    def send(self, request):
        self.last = reply = self.complete(request)
        made = [item for item in reply.output if item.type == "function_call"]
        return Heard(
            reply.output_text,
            [(call.call_id, call.name, whole(call.arguments)) for call in made],
            None if reply.status == "in_progress" else reply.status,
            reply.usage and Usage(reply.usage.input_tokens, reply.usage.output_tokens),
            [item.to_dict(exclude_none=True, warnings=False) for item in reply.output],
        )

    def parse(self, shape, system, task):
        request = self.request(system, task, schemas={}) | {"text_format": shape}
        if not self.streamed:
            return self.client.responses.parse(**request).output_parsed
        with self.client.responses.stream(**request) as stream:
            return stream.get_final_response().output_parsed
