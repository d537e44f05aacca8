"""Moved to booth.storage.index."""

from booth.storage.index import UNDO_SECONDS

__all__ = ["UNDO_SECONDS"]
