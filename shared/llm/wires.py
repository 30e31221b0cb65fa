"""The wire formats that the server speaks, by name."""

from shared.llm import openai_chat
from shared.llm.wire import Wire

_ALL: list[Wire] = [openai_chat]
WIRES = {wire.NAME: wire for wire in _ALL}
