"""Both patterns with smolagents."""
