"""The OpenAI Responses wire format."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from harness_compare.server.wires import openai_shared, responses_reasoning, rules
from harness_compare.server.wires.openai_shared import Function, Part, text_of, tool_of
from harness_compare.server.wires.responses_writer import ResponsesWriter
from harness_compare.server.wires.stored_responses import input_items, recall
from harness_compare.server.wires.wire import Body, Refused, Wire, validate
from shared.llm.conversation import BadRequest, Conversation, Message, ToolCall

PATH = "responses"
_INPUT_PARTS = ("input_text", "input_image", "input_file", "input_audio")
_OUTPUT_PARTS = ("output_text", "refusal")


class _Message(TypedDict):
    role: Literal["system", "developer", "user", "assistant"]
    content: str | list[Part]


class _Call(TypedDict):
    call_id: str
    name: str
    arguments: str


class _Result(TypedDict):
    call_id: NotRequired[str | None]
    output: str | list[Part]


class _Format(TypedDict):
    type: Literal["text", "json_object", "json_schema"]
    schema: NotRequired[dict[str, Any]]


class _Text(TypedDict, total=False):
    format: _Format | None


class _Typed(TypedDict):
    type: str


class _Request(TypedDict):
    model: str
    instructions: NotRequired[str | None]
    input: NotRequired[str | list[dict[str, Any]] | None]
    tools: NotRequired[list[_Typed] | None]
    text: NotRequired[_Text | None]
    stream: NotRequired[bool | None]


def parse(body: Body) -> Conversation:
    request = validate(_Request, body)
    instructions = request.get("instructions")
    opening = [Message("system", instructions)] if instructions else []
    wanted = _format(body)
    conversation = Conversation(
        (*opening, *_messages(input_items(body))),
        tuple(tool_of(validate(Function, function)) for function in _functions(body)),
        wanted.get("schema"),
        wants_json=wanted.get("type") == "json_object",
    )
    return openai_shared.with_tool_choice(conversation, body)


def _functions(body: Body) -> list[Body]:
    return [tool for tool in body.get("tools") or [] if tool["type"] == "function"]


def _format(body: Body) -> Body:
    return (body.get("text") or {}).get("format") or {}


def _kind(item: Body) -> object:
    return item.get("type") or "message"


def _messages(items: list[Body]) -> list[Message]:
    """This API takes a result anywhere after its call, so each is moved up to follow the call."""
    turns: list[list[Message]] = []
    turn_of_call: dict[str | None, list[Message]] = {}
    for message in filter(None, map(_message, items)):
        if message.role == "tool" and message.tool_call_id in turn_of_call:
            turn_of_call[message.tool_call_id].append(message)
        elif message.tool_calls and turns and turns[-1][-1].role == "assistant":
            said = turns[-1][-1]
            turns[-1][-1] = said._replace(tool_calls=said.tool_calls + message.tool_calls)
        else:
            turns.append([message])
        for call in message.tool_calls:
            turn_of_call[call.id] = turns[-1]
    return [message for turn in turns for message in turn]


def _message(item: Body) -> Message | None:
    """None for reasoning, and for the work of a built-in tool."""
    match _kind(item):
        case "message":
            said = validate(_Message, item)
            role = "system" if said["role"] == "developer" else said["role"]
            return Message(role, text_of(said["content"]))
        case "function_call":
            call = validate(_Call, item)
            made = ToolCall(call["call_id"], call["name"], call["arguments"])
            return Message("assistant", tool_calls=(made,))
        case "function_call_output":
            result = validate(_Result, item)
            answered = result.get("call_id")
            return Message("tool" if answered else "user", text_of(result["output"]), (), answered)
    return None


class _Reasoning(TypedDict):
    id: str
    summary: list[Part]


class _Rules(openai_shared.SamplingRules, total=False):
    max_output_tokens: Annotated[int, Field(ge=16)] | None
    tool_choice: openai_shared.ToolMode | _Typed | None
    parallel_tool_calls: bool | None
    reasoning: dict[str, Any] | None
    store: bool | None
    metadata: dict[str, Any] | None


def check(body: Body, conversation: Conversation) -> None:
    validate(_Rules, body)
    items, stores = input_items(body), body.get("store") is not False
    if not items:
        raise BadRequest("input or previous_response_id must be given")
    for place, item in enumerate(items):
        _check_item(place, item, stores=stores)
    openai_shared.check_functions(_functions(body), 128)
    _check_tool_choice(body, conversation)
    wanted = _format(body)
    if wanted.get("type") == "json_schema":
        validate(openai_shared.NamedSchema, wanted)
        if "schema" not in wanted:
            raise BadRequest("text.format.schema: Field required")
    openai_shared.check_format(conversation, wanted.get("strict"))


def _check_item(place: int, item: Body, *, stores: bool) -> None:
    if _kind(item) == "message" and isinstance(item["content"], list):
        allowed = _INPUT_PARTS + (_OUTPUT_PARTS if item["role"] == "assistant" else ())
        if any(part["type"] not in allowed for part in item["content"]):
            raise BadRequest(f"input.{place}: a part's type must be one of {', '.join(allowed)}")
    elif _kind(item) == "reasoning" and not item.get("encrypted_content"):
        identity = validate(_Reasoning, item)["id"]
        if not stores:
            raise Refused(f"{identity!r} has no encrypted_content, and store is false", 404)


def _check_tool_choice(body: Body, conversation: Conversation) -> None:
    match body.get("tool_choice"):
        case {"type": "function"} if not conversation.allowed_tools:
            raise BadRequest("tool_choice.name: Field required")
    if conversation.must_call and not body.get("tools"):
        raise BadRequest("tool_choice asks for a call, and there are no tools")
    rules.check_offered("tool_choice", conversation)


WIRE = Wire(
    name="openai-responses",
    provider=openai_shared.PROVIDER,
    routes={f"/v1/{PATH}": None},
    parse=parse,
    check=check,
    writer=ResponsesWriter,
    error=openai_shared.error,
    too_long=(
        "Your input exceeds the context window of this model. Please adjust your input and try "
        "again."
    ),
    recall=recall,
    reasoning=responses_reasoning.REASONING,
)
