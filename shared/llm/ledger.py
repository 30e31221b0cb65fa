"""The ledger protocol: a manager asks in prose for facts, a plan, and a JSON progress ledger."""

from shared.llm.conversation import Conversation


def answer(conversation: Conversation, secret: str) -> str | None:
    """The manager's next text, or None when the request is no part of this protocol."""
    return None
