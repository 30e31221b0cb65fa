"""Answers drawn from result documents: which framework to choose, and what an upgrade changed."""
