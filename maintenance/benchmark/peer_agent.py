"""One tool call in any-agent. Run by the peer's interpreter: FRAMEWORK URL INSTRUCTIONS TASK."""

import importlib
import sys

framework, base_url, instructions, task = sys.argv[1:]
accounts: list[str] = []


def check_balance(account: str) -> str:
    """Look up the balance of an account.

    Args:
        account: Its name.
    """
    accounts.append(account)
    return "500"


peer = importlib.import_module("any_agent")
config = peer.AgentConfig(
    model_id="openai:fake-model",
    api_base=base_url,
    api_key="not-a-key",
    instructions=instructions,
    tools=[check_balance],
    callbacks=[],
)
peer.AnyAgent.create(framework, config).run(task)
sys.exit(0 if len(accounts) == 1 else f"the tool ran {len(accounts)} times")
