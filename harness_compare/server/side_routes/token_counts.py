"""Counts a request's input tokens as its reply would report them."""

from harness_compare.server.side_routes.route import SideRequest, SideRoute, gemini_routes
from harness_compare.server.wires import (
    anthropic_messages,
    bedrock_converse,
    gemini,
    openai_responses,
)
from harness_compare.server.wires.wire import Body, Wire
from shared.llm.conversation import BadRequest, input_tokens


def _count(wire: Wire, body: object, request: SideRequest) -> int:
    if not isinstance(body, dict):
        raise BadRequest("there is no conversation to count")
    return input_tokens(wire.parse(wire.recall(body, request.stored)))


def _responses(request: SideRequest) -> Body:
    tokens = _count(openai_responses.WIRE, {**request.body, "model": ""}, request)
    return {"object": "response.input_tokens", "input_tokens": tokens}


def _messages(request: SideRequest) -> Body:
    return {"input_tokens": _count(anthropic_messages.WIRE, request.body, request)}


def _gemini(request: SideRequest) -> Body:
    body = request.body.get("generateContentRequest", request.body)
    return {"totalTokens": _count(gemini.WIRE, body, request)}


def _bedrock(request: SideRequest) -> Body:
    given = request.body.get("input")
    body = given.get("converse") if isinstance(given, dict) else None
    return {"inputTokens": _count(bedrock_converse.WIRE, body, request)}


ROUTES = [
    SideRoute("POST", "/v1/responses/input_tokens", openai_responses.WIRE, _responses),
    SideRoute("POST", "/v1/messages/count_tokens", anthropic_messages.WIRE, _messages),
    *gemini_routes("countTokens", _gemini),
    SideRoute("POST", "/model/{name}/count-tokens", bedrock_converse.WIRE, _bedrock),
]
