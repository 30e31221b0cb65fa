"""Relays model calls to a live endpoint, and reads its replies into the record."""
