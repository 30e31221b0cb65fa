"""Checks the addresses and keys that a user gives for a live model or a collector."""

import os
import re
from collections.abc import Mapping
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from harness_compare.errors import BadInput
from harness_compare.scenario import Scenario

if TYPE_CHECKING:
    from harness_compare.server.live.model import LiveModel

_OPENAI_HOST = "api.openai.com"


def http_url(option: str, url: str) -> str:
    try:
        parts = urlsplit(url.strip())
        host = (parts.hostname or "").encode("idna")
        valid = parts.scheme in ("http", "https") and host and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise BadInput(f"{option} must be a URL that starts with http:// or https://.")
    return url.strip()


def live_model(
    base_url: str | None, model: str | None, api_key_env: str | None, max_calls: int, plan: Scenario
) -> "LiveModel | None":
    if not (base_url or model or api_key_env):
        return None
    if not base_url or not model:
        raise BadInput("A live model needs both --base-url and --model.")
    if plan.faults or plan.delay_seconds:
        raise BadInput("A scenario's faults and delay are played by the fake, not by a live model.")
    address = urlsplit(http_url("--base-url", base_url))
    if "@" in address.netloc:
        raise BadInput("--base-url takes no password. Name the key's variable with --api-key-env.")
    key = key_for(address.geturl(), api_key_env, os.environ)
    from harness_compare.server.live.model import LiveModel
    from harness_compare.server.live.upstream import Upstream

    root = address._replace(path=re.sub(r"(/chat/completions|/responses)?/*$", "", address.path))
    return LiveModel(Upstream(root.geturl(), key), model, max_calls)


def key_for(base_url: str, api_key_env: str | None, variables: Mapping[str, str]) -> str | None:
    """The key that may go to this address."""
    address = urlsplit(base_url)
    if api_key_env:
        key = variables.get(api_key_env, "").strip()
        if not key:
            # The name is not repeated: people give the key itself here by mistake.
            raise BadInput("The variable that --api-key-env names is not set.")
        if address.scheme != "https" and not _is_loopback(address.hostname or ""):
            raise BadInput(
                f"The key would travel to {address.hostname} unencrypted. Use https://, forward "
                "a port of localhost to it, or leave out --api-key-env if it needs no key."
            )
    elif address.scheme == "https" and address.netloc.lower().removesuffix(":443") == _OPENAI_HOST:
        key = variables.get("OPENAI_API_KEY", "").strip()
    else:
        return None
    if not (key.isascii() and key.isprintable()):
        raise BadInput("The key holds a character that cannot be sent in an HTTP header.")
    return key or None


def _is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
