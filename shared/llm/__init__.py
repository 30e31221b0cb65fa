"""The built-in model: it tells who is asking, and words a reply that holds markers."""
