"""Both patterns as LangGraph graphs: `Send` for the fan-out and `interrupt()` for the gate."""
