import json
import os
import ssl
from dataclasses import dataclass

from shared.contract import Usage

MODEL = "fake-model"
KEY = "not-a-key"
# Otherwise each client loads the system's certificates, which takes longer than its test.
DIRECT = {"trust_env": False, "verify": ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)}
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
    stop: str | None
    usage: Usage | None
    said: list[dict]
    """As the next request repeats it."""


@dataclass
class Failure:
    status: int
    message: str
    kind: str
    retry_after: float | None


def clear_settings(patch):
    """So that no SDK reads the user's own keys, addresses or files."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AWS_")):
            patch.delenv(name)
    patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        patch.setenv(name, os.devnull)


def connect(sdk, kind, base_url):
    """OpenAI's and Anthropic's SDKs are made by one generator."""
    return kind(
        base_url=base_url,
        api_key=KEY,
        max_retries=0,
        timeout=30,
        http_client=sdk.DefaultHttpxClient(**DIRECT),
        _strict_response_validation=True,
    )


def retry_after(error):
    header = error.response.headers.get("Retry-After")
    return header and float(header)


def whole(arguments):
    try:
        return json.loads(arguments)
    except ValueError:
        return None
