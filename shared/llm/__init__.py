"""The fake LLM: one responder, one module per wire format, and the loopback server."""
