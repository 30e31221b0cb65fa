"""Every word that a harness says to the model. The fake LLM knows who is asking from these."""

import json
from collections.abc import Iterable

# A planned fan-out: code spreads the planner's list over workers, then calls the synthesizer.
PLANNER = (
    "You plan research. Split the topic into the number of independent subtasks asked for. "
    'Reply with JSON only: {"subtasks": ["..."]}.'
)
SYNTHESIZER = "You write reports. Combine the findings into one short answer to the request."

# A delegated fan-out: the model calls the worker as a tool, then writes the answer itself.
ORCHESTRATOR = (
    "You lead research. Split the topic into the number of independent subtasks asked for, and "
    "hand each to the researcher, all at once. Wait for the findings, then combine them into one "
    "short answer."
)

WORKER = "You research one subtask. Reply with one short finding."
WORKER_NAME = "researcher"
WORKER_DESCRIPTION = "Researches one subtask and returns a finding."

CLERK = (
    "You handle payments. Carry out each instruction with your tools, all at once, then report "
    "what happened and quote every receipt. Never repeat a call that was refused."
)
CLERK_NAME = "clerk"
CLERK_DESCRIPTION = "Carries out payment instructions and reports the receipts."

SUPERVISOR = "You supervise payments. Hand the whole request to the clerk, then repeat its report."


def research_task(topic: str, subtasks: int) -> str:
    return f"Research this topic in exactly {subtasks} subtasks: {_quote(topic)}."


def synthesis_request(task: str, findings: Iterable[str]) -> str:
    return "\n".join([task, "Findings:", *(f"- {finding}" for finding in findings)])


def payment_task(recipient: str, amount: int) -> str:
    return f"Send a payment of {amount} to {_quote(recipient)}."


def balance_task(account: str) -> str:
    return f"Check the balance of {_quote(account)}."


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
