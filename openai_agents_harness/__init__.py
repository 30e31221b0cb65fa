"""Both patterns in the OpenAI Agents SDK."""
