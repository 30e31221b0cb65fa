"""Both patterns in AutoGen AgentChat."""
