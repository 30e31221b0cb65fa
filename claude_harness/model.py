from collections.abc import AsyncIterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import claude_agent_sdk
from claude_agent_sdk import ClaudeAgentOptions, Message, ResultMessage

from shared.contract import Endpoint

# Given by path, since the SDK would otherwise fall back to any `claude` on PATH.
BUNDLED_CLI = Path(claude_agent_sdk.__file__).parent / "_bundled" / "claude"
# A store holds one session, so any UUID will do.
SESSION = "00000000-0000-4000-8000-000000000001"

Model = ClaudeAgentOptions
"""The SDK has no model object. Each agent's options start from these."""


def make_model(endpoint: Endpoint) -> Model:
    return ClaudeAgentOptions(
        model=endpoint.model,
        env={
            "ANTHROPIC_BASE_URL": endpoint.root_url,
            "ANTHROPIC_API_KEY": endpoint.api_key,
            # The CLI exports its own spans, once tracing is turned on.
            "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": f"{endpoint.base_url}/traces",
        },
        cli_path=BUNDLED_CLI,
        # By default an agent gets a shell, file tools, and this machine's settings and servers.
        tools=[],
        setting_sources=[],
        strict_mcp_config=True,
        # Otherwise `@path` in a task makes the CLI read that file and send it to the model.
        verbatim_prompts=True,
    )


def with_env(model: Model, **variables: str) -> Model:
    return replace(model, env={**model.env, **variables})


def new_session(agent: ClaudeAgentOptions, store: Path) -> ClaudeAgentOptions:
    return replace(with_env(agent, CLAUDE_CONFIG_DIR=str(store)), session_id=SESSION)


def saved_session(agent: ClaudeAgentOptions, store: Path) -> ClaudeAgentOptions:
    return replace(with_env(agent, CLAUDE_CONFIG_DIR=str(store)), resume=SESSION)


async def no_prompt() -> AsyncIterator[dict[str, Any]]:
    """An empty stream of messages, to resume a session without saying anything new."""
    return
    yield


async def last_result(messages: AsyncIterator[Message]) -> ResultMessage:
    results = [message async for message in messages if isinstance(message, ResultMessage)]
    if not results:
        raise RuntimeError("the run ended with no result")
    if results[-1].is_error:
        raise RuntimeError(results[-1].result or results[-1].errors or results[-1].subtype)
    return results[-1]
