"""The Gemini `generateContent` wire format. Each key has two spellings, as in any protobuf."""

from collections.abc import Iterator
from typing import Annotated, Any, Required, TypeVar

from pydantic import BeforeValidator, ConfigDict, with_config
from pydantic.alias_generators import to_camel
from typing_extensions import TypedDict

from harness_compare.server.wires import gemini_signatures, rules
from harness_compare.server.wires.gemini_schemas import as_json_schema, as_list, check_schema
from harness_compare.server.wires.gemini_writer import GeminiWriter
from harness_compare.server.wires.turns import Speaker, as_messages
from harness_compare.server.wires.wire import (
    DUMMY_KEY,
    Body,
    Headers,
    HttpError,
    Provider,
    Wire,
    validate,
)
from shared.llm.conversation import BadRequest, Conversation, Message, Tool, ToolCall, compact_json

MODEL_PATHS = ("/v1beta/models", "/v1/models")
"""Which version is the default depends on the SDK's release."""
_STATUSES = {
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    409: "ABORTED",
    429: "RESOURCE_EXHAUSTED",
    499: "CANCELLED",
    501: "UNIMPLEMENTED",
    503: "UNAVAILABLE",
    504: "DEADLINE_EXCEEDED",
}


_T = TypeVar("_T")
_Repeated = Annotated[list[_T], BeforeValidator(as_list)]


class _Function(TypedDict, total=False):
    """A declaration, a call or a response."""

    name: Required[str]
    id: str | None
    description: str | None
    parameters: Body | None
    parameters_json_schema: Body | None
    args: Body | None
    response: Body | None


class _Part(TypedDict, total=False):
    text: str | None
    thought: bool | None
    function_call: _Function | None
    function_response: _Function | None


class _Content(TypedDict, total=False):
    role: str | None
    parts: _Repeated[_Part]


class _Tool(TypedDict, total=False):
    function_declarations: _Repeated[_Function]


class _Calling(TypedDict, total=False):
    mode: str | None
    allowed_function_names: list[str] | None


class _ToolConfig(TypedDict, total=False):
    function_calling_config: _Calling | None


class _Generation(TypedDict, total=False):
    candidate_count: int | None
    response_mime_type: str | None
    response_schema: Body | None
    response_json_schema: Body | None


_BOTH_SPELLINGS = ConfigDict(alias_generator=to_camel, validate_by_name=True)


@with_config(_BOTH_SPELLINGS)
class _Settings(TypedDict, total=False):
    tools: _Repeated[_Tool]
    tool_config: _ToolConfig | None
    generation_config: _Generation | None


@with_config(_BOTH_SPELLINGS)
class _Said(TypedDict, total=False):
    contents: Required[_Repeated[_Content]]
    system_instruction: _Content | None


def parse(body: Body) -> Conversation:
    said, settings = validate(_Said, body), validate(_Settings, body)
    system = said.get("system_instruction") or {}
    generation, calling = settings.get("generation_config") or {}, _calling(settings)
    mode = (calling.get("mode") or "").upper()
    opening: list[tuple[Speaker, Any]] = [("system", _texts(system))]
    return Conversation(
        tuple(as_messages([*opening, *_turns(said["contents"])])),
        tuple(map(_tool, _declarations(settings))),
        generation.get("response_json_schema") or as_json_schema(generation.get("response_schema")),
        "none" if mode == "NONE" else "parallel",
        must_call=mode == "ANY",
        allowed_tools=tuple(calling.get("allowed_function_names") or ()) or None,
        wants_json=generation.get("response_mime_type") == "application/json",
    )


def _calling(settings: _Settings) -> _Calling:
    return (settings.get("tool_config") or {}).get("function_calling_config") or {}


def _declarations(settings: _Settings) -> list[_Function]:
    return [f for tool in settings.get("tools", []) for f in tool.get("function_declarations", [])]


def _tool(function: _Function) -> Tool:
    schema = function.get("parameters_json_schema") or as_json_schema(function.get("parameters"))
    return Tool(function["name"], function.get("description") or "", schema or {})


def _texts(content: _Content) -> list[str | None]:
    said = [part for part in content.get("parts", []) if not part.get("function_response")]
    return [None if part.get("thought") else part.get("text") for part in said]


def _turns(contents: list[_Content]) -> Iterator[tuple[Speaker, list[Any]]]:
    waiting: list[ToolCall] = []
    for place, content in enumerate(contents):
        calls, results = [], []
        for index, part in enumerate(content.get("parts", [])):
            if call := part.get("function_call"):
                identity = call.get("id") or f"contents.{place}.parts.{index}"
                calls.append(ToolCall(identity, call["name"], compact_json(call.get("args") or {})))
            elif result := part.get("function_response"):
                text = compact_json(result.get("response") or {})
                results.append(Message("tool", text, (), _take_answered(waiting, result)))
        waiting += calls
        role: Speaker = "assistant" if content.get("role") == "model" else "user"
        yield role, [*results, *_texts(content), *calls]


def _take_answered(waiting: list[ToolCall], result: _Function) -> str:
    """Ids are optional, so a result may be matched by its name or its place."""
    if not waiting:
        return result.get("id") or result["name"]
    identity, name, call = result.get("id"), result["name"], waiting[0]
    if call.name != name or identity not in (None, call.id):
        call = max(waiting, key=lambda each: (each.id == identity, each.name == name))
    waiting.remove(call)
    return call.id


def check(body: Body, conversation: Conversation) -> None:
    settings, contents = validate(_Settings, body), as_list(body["contents"])
    if not contents:
        raise BadRequest("contents is not specified")
    for place, content in enumerate(contents):
        rules.check_names("role", [content.get("role") or "user"], "(?i:user|model|function|tool)")
        if not as_list(content.get("parts")):
            raise BadRequest(f"contents.{place}.parts must not be empty")
    names = [tool.name for tool in conversation.tools]
    rules.check_names("tool name", names, "[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}")
    rules.check_offered("allowedFunctionNames", conversation)
    mode = _calling(settings).get("mode") or "AUTO"
    rules.check_names("mode", [mode], "(?i:MODE_UNSPECIFIED|AUTO|ANY|NONE|VALIDATED)")
    for function in _declarations(settings):
        check_schema(f"the parameters of {function['name']!r}", function.get("parameters"))
    generation = settings.get("generation_config") or {}
    check_schema("responseSchema", generation.get("response_schema"))
    if not 1 <= _candidates(settings) <= 8:
        raise BadRequest("candidateCount must be from 1 to 8")


def _candidates(settings: _Settings) -> int:
    return (settings.get("generation_config") or {}).get("candidate_count") or 1


def error(failure: HttpError) -> tuple[Body, Headers]:
    status = _STATUSES.get(
        failure.status, "INTERNAL" if failure.status >= 500 else "INVALID_ARGUMENT"
    )
    details: Body = {"code": failure.status, "message": failure.message, "status": status}
    if failure.retry_after is not None:
        kind = "type.googleapis.com/google.rpc.RetryInfo"
        details["details"] = [{"@type": kind, "retryDelay": f"{failure.retry_after}s"}]
    return {"error": details}, {}


WIRE = Wire(
    name="gemini",
    provider=Provider("Gemini", "", ("GOOGLE_GEMINI_BASE_URL",), {"GOOGLE_API_KEY": DUMMY_KEY}),
    routes={
        f"{models}/{{model}}:{method}": streams
        for models in MODEL_PATHS
        for method, streams in (("generateContent", False), ("streamGenerateContent", True))
    },
    parse=parse,
    check=check,
    writer=lambda asked: GeminiWriter(asked, _candidates(validate(_Settings, asked.body))),
    error=error,
    reasoning=gemini_signatures.REASONING,
    too_long=(
        "The input token count ({sent}) exceeds the maximum number of tokens allowed ({limit})."
    ),
)
