"""Runs harness processes against the loopback server and records what it sees. No judging."""
