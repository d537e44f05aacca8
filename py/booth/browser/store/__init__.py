"""Conversations in IndexedDB, shared safely between tabs."""
