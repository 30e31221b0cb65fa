"""Both patterns as deep agents: the `task` tool for the fan-out, `interrupt_on` for the gate."""
