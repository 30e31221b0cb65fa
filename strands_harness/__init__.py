"""Both patterns with Strands Agents."""
