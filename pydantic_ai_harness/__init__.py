"""Both patterns in Pydantic AI."""
