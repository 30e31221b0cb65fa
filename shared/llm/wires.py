"""The wire formats that the server speaks, by name."""

from shared.llm import anthropic_messages, openai_chat
from shared.llm.wire import Wire

_ALL: list[Wire] = [openai_chat, anthropic_messages]
WIRES = {wire.NAME: wire for wire in _ALL}
