"""Folds AG-UI events into a thread."""
