"""Both patterns with LlamaIndex Workflows."""
