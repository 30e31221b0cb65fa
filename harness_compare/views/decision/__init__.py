"""What `choose` prints: the needs to choose from, and a choice as a decision record."""
