"""Requests to an agent, and a run's stream."""
