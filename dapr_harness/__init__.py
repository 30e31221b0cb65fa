"""Dapr Agents: both patterns as durable workflows, on a sidecar."""
