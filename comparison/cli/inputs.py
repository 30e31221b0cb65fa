"""Turns options into what the engine takes, or says what is wrong with them."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import ValidationError

from comparison.cli.output import complain
from comparison.errors import BadInput, explain
from comparison.scenario import Scenario
from comparison.toml_files import read_toml

if TYPE_CHECKING:
    from shared.llm.live import LiveModel


def scenario(
    file: Path | None, topics: list[str] | None = None, subtasks: int | None = None
) -> Scenario:
    """Options win over the file."""
    base = read_toml(file, Scenario) if file else Scenario()
    given: dict[str, Any] = base.model_dump(by_alias=True, exclude_unset=True)
    if topics:
        # An argument that is not UTF-8 arrives with surrogates, which no JSON client can send.
        given["topics"] = [os.fsencode(topic).decode(errors="replace") for topic in topics]
    if subtasks:
        given["subtasks"] = subtasks
    try:
        return Scenario.model_validate(given)
    except ValidationError as error:
        raise BadInput(f"{explain(error).replace('topics.0', '--topic')}.") from error


def http_url(option: str, url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadInput(f"{option} must be a URL that starts with http:// or https://.")
    return url.strip()


def live_model(
    base_url: str | None,
    model: str | None,
    key_variable: str | None,
    max_calls: int,
    plan: Scenario,
) -> "LiveModel | None":
    if not (base_url or model or key_variable):
        return None
    if not base_url or not model:
        raise BadInput("A live model needs both --base-url and --model.")
    if plan.faults or plan.delay_seconds:
        raise BadInput("A scenario's faults and delay are played by the fake, not by a live model.")
    base_url = http_url("--base-url", base_url)
    if urlsplit(base_url).username or urlsplit(base_url).query:
        raise BadInput("--base-url takes no password or query. Put the key in OPENAI_API_KEY.")
    key = os.environ.get(key_variable or "OPENAI_API_KEY", "").strip()
    if key_variable and not key:
        # The name is not repeated: people give the key itself here by mistake.
        raise BadInput("The variable that --api-key-env names is not set.")
    if not (key.isascii() and key.isprintable()):
        raise BadInput("The key holds a character that cannot be sent in an HTTP header.")
    from shared.llm.live import LiveModel

    return LiveModel(
        base_url.rstrip("/").removesuffix("/chat/completions"), model, max_calls, key or None
    )


def without_faults(plan: Scenario, who: str) -> Scenario:
    if plan.faults or plan.delay_seconds:
        complain(f"{who} runs without the scenario's faults and delay: they are for the patterns.")
    return plan.model_copy(update={"faults": [], "delay_seconds": 0})
