import anthropic
from anthropic.types import ErrorResponse, Message, RawMessageStreamEvent
from pydantic import TypeAdapter

from official_clients.common import MODEL, SCHEMAS, Failure, Heard, connect, retry_after
from shared.contract import Usage

_EVENT = TypeAdapter(RawMessageStreamEvent)


class AnthropicMessages:
    WIRE, MODEL = "anthropic-messages", MODEL
    ERROR = anthropic.APIStatusError
    END, TOOLS, CUT = "end_turn", "tool_use", "max_tokens"
    ONE_CALL = {"tool_choice": {"type": "auto", "disable_parallel_tool_use": True}}
    NO_CALL = {"tool_choice": {"type": "none"}}
    ANY_CALL = {"tool_choice": {"type": "any"}}
    JSON_MODE = None
    BUILT_IN = {"type": "web_search_20250305", "name": "web_search"}
    RATE_LIMITED = "rate_limit_error"

    def __init__(self, root_url, streamed):
        self.client = connect(anthropic, anthropic.Anthropic, root_url)
        self.streamed = streamed

    @classmethod
    def request(cls, system, task, *later, schemas=SCHEMAS):
        return {
            "model": MODEL,
            "max_tokens": 1000,
            "system": system,
            "messages": [cls.user(task), *later],
            "tools": [{"name": name, "input_schema": schema} for name, schema in schemas.items()],
        }

    @staticmethod
    def user(content):
        return {"role": "user", "content": content}

    @staticmethod
    def called(identity, name):
        use = {"type": "tool_use", "id": identity, "name": name, "input": {}}
        return {"role": "assistant", "content": [use]}

    @classmethod
    def results(cls, by_id):
        kind = "tool_result"
        return [
            cls.user([{"type": kind, "tool_use_id": i, "content": t} for i, t in by_id.items()])
        ]

    @staticmethod
    def forced(name):
        return {"tool_choice": {"type": "tool", "name": name}}

    @staticmethod
    def structured(schema):
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}

    @staticmethod
    def check_shape(data, streamed):
        if not streamed:
            Message.model_validate(data)
        elif data != {"type": "ping"}:
            _EVENT.validate_python(data)

    def send(self, request):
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
            [{"role": "assistant", "content": reply.content}],
        )

    def parse(self, shape, system, task):
        request = self.request(system, task) | {"tools": anthropic.omit, "output_format": shape}
        if not self.streamed:
            return self.client.messages.parse(**request).parsed_output
        with self.client.messages.stream(**request) as stream:
            return stream.get_final_message().parsed_output

    @staticmethod
    def check_error(data, response):
        assert ErrorResponse.model_validate(data).error.message

    @staticmethod
    def failure(error):
        body = ErrorResponse.model_validate(error.body).error
        return Failure(error.status_code, body.message, body.type, retry_after(error))
