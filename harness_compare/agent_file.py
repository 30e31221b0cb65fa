"""`agent.toml`: how to run a user's own agent, and what the model asks of it."""

import json
import re
import shlex
import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from harness_compare.errors import nearest
from harness_compare.scenario import ScriptedFault
from harness_compare.toml_files import Strict

MAX_CALLS = 50
_MAX_DEPTH = 32
PLACEHOLDERS = ("id", "state", "effects", "model", "port", "reason", "call", "arguments")
# Braces of JSON and of `${NAME}` are not ours.
_PLACEHOLDER = re.compile(r"(?<!\$)\{([a-z_]+)\}")
_REQUEST = re.compile(r"(GET|POST|PUT|PATCH|DELETE) +(/\S*)", re.IGNORECASE)
_FUNCTION = re.compile(r"[\w./-]+:[^\W\d]\w*(\.[^\W\d]\w*)*")
_OPERATORS = {"&&", "||", "|", ";", "&", ">", ">>", "<", "2>&1"}


def fill(text: str, values: Mapping[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), text)


def words_of(command: str) -> list[str]:
    return shlex.split(command.replace("\\\n", ""))


def _template(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    for name in set(_PLACEHOLDER.findall(text)) - set(PLACEHOLDERS):
        if meant := nearest(name, PLACEHOLDERS, 0.72):
            raise ValueError(f"unknown placeholder {{{name}}}. Did you mean {{{meant}}}?")
    return text


def _command(text: str) -> str:
    if not (words := words_of(text)):
        raise ValueError("must not be empty")
    if "=" in words[0].partition("/")[0]:
        raise ValueError("no shell runs it: put the variable under [env]")
    # Split again with the quotes left on, since a quoted operator is only a word.
    if operators := _OPERATORS.intersection(re.sub(r"""'[^']*'|"[^"]*\"""", "", text).split()):
        raise ValueError(f"no shell runs it, so {min(operators)} needs sh -c '...' around it all")
    return _template(text)


def _request(text: str) -> str:
    if not (found := _REQUEST.fullmatch(text.strip())):
        raise ValueError('must be a request, such as "GET /orders/*"')
    return f"{found[1].upper()} {found[2]}"


def _effect(text: str) -> str:
    if _REQUEST.fullmatch(text.strip()):
        return _request(text)
    if not _FUNCTION.fullmatch(function := text.strip().replace("\\", "/")):
        raise ValueError('must be "module:function" or a request, such as "POST /refunds"')
    return function


def _address(text: str) -> str:
    found = re.fullmatch(r"/.+|(?:[\w.-]+|\[[0-9a-f:]+\]):([0-9]{1,5})", text.strip(), re.I | re.A)
    if not found or (found[1] and not 0 < int(found[1]) < 2**16):
        raise ValueError('must be "HOST:PORT", or the path of a Unix socket')
    return found[0].lower() if found[1] else found[0]


def _health(url: str) -> str:
    if not re.match(
        r"http://(localhost|127\.0\.0\.1|\[::1\]):([0-9]{1,4}|[0-5][0-9]{4}|6[0-5][0-9]{3}|\{port\})(/|$)",
        url,
    ):
        raise ValueError('must be on this machine, such as "http://127.0.0.1:{port}/health"')
    return _template(url)


def _name(text: str) -> str:
    # Python's \w leaves out accents and vowel signs that are characters of their own.
    letters = "".join(c for c in text if not unicodedata.category(c).startswith("M"))
    if len(text) > 40 or not re.fullmatch(r"\w[\w.-]*", letters):
        raise ValueError('must be one word of up to 40 characters, such as "support-bot"')
    return text


def _depth(value: Any) -> int:
    level, depth = [value], 0
    while level := [each for each in level if isinstance(each, dict | list)]:
        level = [v for each in level for v in (each.values() if isinstance(each, dict) else each)]
        depth += 1
    return depth


def _json(value: Any) -> Any:
    if _depth(value) > _MAX_DEPTH:
        raise ValueError(f"must not be nested more than {_MAX_DEPTH} deep")
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError):
        raise ValueError("must be JSON: put a date or a time in quotes") from None
    return value


def _edit(text: str) -> str:
    if "{arguments}" not in text:
        raise ValueError("must hold {arguments}, which stands for the edited arguments as JSON")
    return text


Template = Annotated[str, AfterValidator(_template)]
Command = Annotated[str, AfterValidator(_command)]
Json = Annotated[Any, AfterValidator(_json)]


class Commands(Strict):
    start: Command | None = None
    approve: Command | None = None
    reject: Command | None = None
    edit: Annotated[Command, AfterValidator(_edit)] | None = None
    recover: Command | None = None
    message: Command | None = None
    setup: Command | None = None


class Input(Strict):
    """The lines that are typed when a command waits for standard input."""

    start: Template = "Hello, I need help with my order."
    approve: Template = "y"
    reject: Template = "n"
    edit: Annotated[Template, AfterValidator(_edit)] | None = None


class Service(Strict):
    command: Command
    health: Annotated[str, AfterValidator(_health)]


class Call(Strict):
    tool: Annotated[str, Field(min_length=1)]
    arguments: dict[str, Json] | None = None
    gated: bool = False
    effect: Annotated[str, AfterValidator(_effect)] | None = None
    key: str | None = None
    """The parameter of its effect's function that is an idempotency key."""

    @property
    def function(self) -> str | None:
        return None if not self.effect or " " in self.effect else self.effect

    @model_validator(mode="after")
    def _key_is_a_functions(self) -> Self:
        if self.key and not self.function:
            raise ValueError("key needs an effect that is a function; a request's is its header")
        return self


class LaterFault(ScriptedFault):
    skip: Annotated[int, Field(ge=0)] = 0
    """This many requests are answered first."""

    @model_validator(mode="after")
    def _is_not_aimed(self) -> Self:
        if self.on != "any":
            raise ValueError("on is for scenarios: use skip, to let some requests through first")
        return self


class AgentFile(Strict):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    name: Annotated[str, AfterValidator(_name)] = "agent"
    framework: str | None = None
    fallback_model: Annotated[str, Field(min_length=1)] | None = None
    accept: list[str] = []
    allow: list[Annotated[str, AfterValidator(_address)]] = []
    commands: Commands = Field(default_factory=Commands)
    input: Input = Field(default_factory=Input)
    service: Service | None = None
    env: dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Template] = {}
    calls: Annotated[list[Call], Field(max_length=MAX_CALLS)] = []
    replies: dict[Annotated[str, AfterValidator(_request)], Json] = {}
    """What the stand-in answers, by request."""
    texts: list[str] = []
    faults: Annotated[list[LaterFault], Field(max_length=100)] = []
    """These two are played by `serve`. `check` brings its own."""
