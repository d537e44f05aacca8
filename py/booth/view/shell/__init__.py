"""Draws all that stands around the transcript."""
