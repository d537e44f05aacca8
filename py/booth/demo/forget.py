"""The desk's part of `booth forget`."""

import sqlite3
from contextlib import closing
from pathlib import Path


def forget_at_desk(data: Path, visitor: str) -> bool:
    """False if it had nothing of this visitor's."""
    if not (path := data / "desk.db").exists():
        return False
    with closing(sqlite3.connect(path, timeout=30)) as db:
        db.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
        with db:
            db.execute("DELETE FROM turns WHERE visitor = ?", (visitor,))
            db.execute("DELETE FROM tickets WHERE visitor = ?", (visitor,))
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return bool(db.total_changes)
