"""`harness.toml`: what a harness declares about itself. Views mark all of it as declared."""

from typing import Annotated, Any, Literal

from packaging.specifiers import SpecifierSet
from pydantic import AfterValidator, Field

from harness_compare.catalog.engines import Engine
from harness_compare.toml_files import Link, Strict

NAME_PATTERN = r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$"
MAX_NAME = 40
Name = Annotated[str, Field(pattern=NAME_PATTERN, max_length=MAX_NAME)]
Wire = Literal[
    "openai-chat", "openai-responses", "anthropic-messages", "gemini", "bedrock-converse"
]
Check = Literal[
    "step_events",
    "trace_ui",
    "intercept_tool_call",
    "intercept_output",
    "replay",
    "provider_in_config",
    "several_providers",
    "one_line_swap",
    "timeouts",
]

_NOT_PASSED_ON = {"default", "baseline", "remedies", "adopts", "unsupported", "notes"}
_ADDED_TO = {"packages", "tracing_packages", "overrides", "preload"}


def _specifier(text: str) -> str:
    SpecifierSet(text)
    return text


class Unsupported(Strict):
    reason: str
    source: Link


class Remedy(Strict, extra="allow"):
    """Any further key is one of the manifest's, as it is for this configuration."""

    what: str
    source: Link
    limits: list[str] = []
    """What it cannot fix."""


class Declared(Strict):
    holds: bool
    what: str
    source: Link


class Manifest(Strict, extra="allow"):
    """Any further table is a pattern's, which checks it."""

    name: Name
    """Also the name of its dependency group."""
    title: str
    packages: list[str] = []
    """The framework's own distributions. The first gives the version that tables show."""
    module: str | None = None
    """By this import, `check` knows a user's agent to be written in the framework."""
    python: Annotated[str, AfterValidator(_specifier)] = ">=3.11"
    wire: Wire = "openai-chat"
    """The API that the framework leads its users to."""
    other_wires: list[Wire] = []
    one_mode_wires: list[Wire] = []
    """Wires whose client cannot switch streaming, though `streaming.py` switches the others."""
    default: bool = False
    baseline: bool = False
    tracing: str | None = None
    """Where its spans come from."""
    tracing_packages: list[str] = []
    """Requirements that are there only for tracing, besides the `otel` group."""
    mcp_packages: list[str] = []
    """Requirements that are there only for the assistant's MCP tools."""
    overrides: list[str] = []
    """Each framework default that the harness changes, and why."""
    preload: list[str] = []
    """What the framework does on first use, to do once before forking.

    Each is a module to import, or a `module:function` that fills a cache and runs no agent.
    """
    preload_for: dict[str, list[str]] = {}
    """Likewise, by the name of one of its files, for runs that use that."""
    idle_seconds: Annotated[float, Field(gt=0, le=30)] = 0.2
    """How long its processes must rest to count as waiting for the server."""
    env: dict[str, str] = {}
    """Opt-out variables. `{home}` stands for the throwaway home folder."""
    engines: list[Engine] = []
    unsupported: dict[str, Unsupported] = {}
    """By probe or pattern."""
    notes: dict[str, str] = {}
    """By probe or pattern, what a reader of that cell must know."""
    requirements: str = "requirements.txt"
    """The file of its pins. What they were made from is beside it, and ends in `.in`."""
    remedies: dict[Name, Remedy] = {}
    adopts: str | None = None
    """One of its remedies, which it then always runs with."""
    declared: dict[Check, Declared] = {}

    @property
    def wires(self) -> list[str]:
        return [self.wire, *self.other_wires]

    @property
    def services(self) -> list[str]:
        return [name for engine in self.engines if engine.real for name in engine.service_names]

    def with_remedy(self, name: str) -> dict[str, Any]:
        """The keys of that configuration. A remedy's tables and some of its lists only add."""
        keys = self.model_dump(exclude_unset=True, exclude=_NOT_PASSED_ON)
        for key, value in (self.remedies[name].model_extra or {}).items():
            if isinstance(value, dict) and isinstance(keys.get(key), dict):
                value = keys[key] | value
            elif isinstance(value, list) and key in _ADDED_TO:
                value = [*keys.get(key, []), *value]
            keys[key] = value
        return keys
