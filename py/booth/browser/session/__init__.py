"""Drives conversations: runs the reducer's effects, and saves the results."""
