"""For each wire a valid request with every field that the server reads, and ways to spoil one."""

import json

from official_clients import CLIENTS
from wire_support import merged

from shared import prompts

TEXT = {"type": "text", "text": "In JSON."}
OBJECT = {"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]}
CLOSED = OBJECT | {"additionalProperties": False}
SIGNED = {"signature": "c2ln"}
_SAMPLING = {"temperature": 1, "top_p": 0.5, "parallel_tool_calls": True}
_TOOL = {"name": "send_payment", "description": "Pays."}

_LATER_MESSAGES = {
    "openai-chat": [
        {"role": "developer", "content": [TEXT]},
        {"role": "assistant", "tool_calls": [{"id": "c2", "type": "custom", "custom": _TOOL}]},
        {"role": "tool", "tool_call_id": "c2", "content": [TEXT]},
    ],
    "openai-responses": [
        {"type": "message", "role": "developer", "content": [TEXT | {"type": "input_text"}]},
        {"type": "reasoning", "id": "rs_1", "summary": [TEXT], "encrypted_content": "c2ln"},
        {"role": "assistant", "id": "msg_1", "content": [TEXT | {"type": "output_text"}]},
    ],
    "anthropic-messages": [
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm.", **SIGNED}, TEXT]},
        {"role": "user", "content": [TEXT]},
    ],
    "gemini": [
        {"role": "model", "parts": {"text": "Hm.", "thought": True}},
        {
            "role": "model",
            "parts": [
                {"function_call": {"name": "f", "args": {"a": 1}}, "thought_signature": "c2ln"}
            ],
        },
        {"parts": [{"function_response": {"name": "f"}}]},
    ],
    "bedrock-converse": [
        {"role": "assistant", "content": [{"reasoningContent": {"reasoningText": TEXT | SIGNED}}]},
        {"role": "user", "content": [{"guardContent": {"text": {"text": "Hi."}}}]},
    ],
}
_THINKING = {"thinking": {"type": "enabled", "display": "summarized"}}
_OPENAPI = {
    "type": "OBJECT",
    "properties": {"a": {"anyOf": [{"ref": "#/defs/b"}], "nullable": True}},
    "defs": {"b": {"type": "ARRAY", "items": {"type": "STRING"}, "min_items": "1"}},
}
_SETTINGS = {
    "openai-chat": {
        **_SAMPLING,
        "n": 2,
        "stream_options": {},
        "tools": [
            {"type": "function", "function": _TOOL | {"parameters": CLOSED, "strict": True}},
            CLIENTS["openai-chat"].BUILT_IN,
        ],
        "tool_choice": {
            "type": "allowed_tools",
            "allowed_tools": {"mode": "auto", "tools": [{"function": _TOOL}]},
        },
    },
    "openai-responses": {
        **_SAMPLING,
        "max_output_tokens": 99,
        "store": True,
        "previous_response_id": None,
        "metadata": {"a": "b"},
        "reasoning": {"effort": "low", "summary": "auto"},
        "tools": [
            {"type": "function", **_TOOL, "parameters": CLOSED, "strict": True},
            CLIENTS["openai-responses"].BUILT_IN,
        ],
        "tool_choice": {"type": "allowed_tools", "mode": "auto", "tools": [{"function": _TOOL}]},
    },
    "anthropic-messages": {
        **_THINKING,
        "tools": [
            _TOOL | {"input_schema": CLOSED, "strict": True},
            CLIENTS["anthropic-messages"].BUILT_IN,
        ],
        "tool_choice": {"type": "tool", "name": "send_payment", "disable_parallel_tool_use": True},
    },
    "gemini": {
        **CLIENTS["gemini"].forced("send_payment"),
        "tools": [{"function_declarations": [_TOOL | {"parameters": _OPENAPI}]}],
        "generationConfig": {"candidateCount": 2, "responseSchema": _OPENAPI},
    },
    "bedrock-converse": {
        **CLIENTS["bedrock-converse"].forced("send_payment"),
        "inferenceConfig": {"maxTokens": 99, "temperature": 1, "topP": 0.5},
        "additionalModelRequestFields": _THINKING,
    },
}


def full_request(wire):
    client, task = CLIENTS[wire], prompts.payment_task("Acme", 5)
    later = [client.called("c1", "send_payment"), *client.results({"c1": "sent"})]
    tools = {"send_payment": OBJECT}
    request = client.request(prompts.CLERK, task, *later, *_LATER_MESSAGES[wire], schemas=tools)
    return merged(request | client.structured(CLOSED), _SETTINGS[wire])


ABSENT = object()
ODD_VALUES = [ABSENT, None, True, -1, "", "odd", [], [[]], {}, {"type": {}}]
_WORDS = [
    *("type", "role", "content", "text", "name", "id", "user", "assistant", "tool", "system"),
    *("object", "array", "string", "tool_use", "tool_result", "none", "agent", "#/$defs/a"),
    *("function", "function_call", "reasoning", "item_reference", "model", "parts", "json"),
    *("toolUse", "toolResult", "tool_choice", "required", "custom", "allowed_tools", "mode"),
]
KEYWORDS = [
    *("type", "properties", "required", "items", "enum", "anyOf", "oneOf", "allOf", "$ref", "a"),
    *("$defs", "const", "minimum", "maximum", "exclusiveMinimum", "multipleOf", "pattern"),
    *("minItems", "maxItems", "prefixItems", "minLength", "maxLength", "minProperties", "format"),
]
_SCALARS = [None, True, False, 0, 1, -1, 7, 2**64, 0.5, 1e308, "", " ", "é\u2028🌊", "\0", "("]


def any_json(chance, keys=_WORDS, depth=3):
    kind, length = chance.randrange(4 if depth else 2), chance.randrange(4)
    if kind < 2:
        return chance.choice([_SCALARS, _WORDS][kind])
    values = [any_json(chance, keys, depth - 1) for _ in range(length)]
    return values if kind == 2 else {chance.choice(keys): value for value in values}


def places(value):
    """The path to each value within a JSON value."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (key,)
            yield from ((key, *rest) for rest in places(value[key]))


def at(value, place):
    return at(value[place[0]], place[1:]) if place else value


def changed(request, place, value):
    copy = json.loads(json.dumps(request))
    if value is ABSENT:
        del at(copy, place[:-1])[place[-1]]
    else:
        at(copy, place[:-1])[place[-1]] = value
    return copy


def mutated(chance, request):
    """With up to three values deleted, added, made up, or copied from elsewhere in it."""
    for _ in range(chance.randint(1, 3)):
        if not (every := list(places(request))):
            break
        place, other = chance.choices(every, k=2)
        value = chance.choice([ABSENT, any_json(chance), at(request, other)])
        if value is not ABSENT and isinstance(place[-1], str) and chance.random() < 0.3:
            place = (*place[:-1], chance.choice(_WORDS))
        request = changed(request, place, value)
    return request
