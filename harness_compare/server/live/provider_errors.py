"""Reads a provider's own words out of the shapes in which providers report an error."""

from contextlib import suppress

from pydantic_core import from_json, to_json

from harness_compare.server.live.upstream import UpstreamFailure

FILTERED = "the endpoint's content filter stopped the reply"
STOPPED_EARLY = "the endpoint's stream stopped before its end"
_STATUS_OF_CODE = {
    "rate_limit_exceeded": 429,
    "context_length_exceeded": 400,
    "invalid_prompt": 400,
}


def message_in(body: str) -> str:
    with suppress(ValueError):
        return _message(from_json(body))
    return body.strip() or "no message"


def raise_if_error(value: object) -> None:
    """A provider that has already sent its 200 can only put the error in the body."""
    if not isinstance(value, dict):
        return
    is_error = "error" in (value.get("object"), value.get("type"))
    if error := value.get("error") or (is_error and value):
        said = f"the endpoint answered 200 with an error: {_message(error)}"
        raise UpstreamFailure(said, _status(error))


def _status(error: object) -> int:
    match error:
        case {"code": int(code)} if 400 <= code < 600:
            return code
        case {"code": str(name)} if name in _STATUS_OF_CODE:
            return _STATUS_OF_CODE[name]
    return 502


def _message(error: object) -> str:
    match error:
        case str():
            return error
        case {"error": dict() as inner} | [inner]:
            return _message(inner)
        # OpenRouter's own message says only that the provider behind it failed.
        case {"message": str(message), "metadata": {"raw": str(raw)}}:
            return f"{message}: {message_in(raw)}"
        case {"message": str(message)} | {"error": str(message)} if message:
            return message
    return to_json(error).decode()
