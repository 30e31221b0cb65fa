"""Both patterns in Microsoft Agent Framework."""
