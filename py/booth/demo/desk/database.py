"""The two SQLite files. They are apart so that indexing never holds a conversation's lock."""

import sqlite3
from datetime import UTC, datetime
from pathlib import Path

from booth.server.errors import SetupError

FORMAT = 1

DESK = """
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    visitor TEXT NOT NULL,
    line TEXT NOT NULL,
    session TEXT NOT NULL,
    parent INTEGER REFERENCES turns,
    depth INTEGER NOT NULL,
    title TEXT NOT NULL,
    created TEXT NOT NULL,
    summary TEXT,
    question TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS turns_by_session ON turns (visitor, line, session);
CREATE INDEX IF NOT EXISTS turns_by_parent ON turns (parent);
CREATE TABLE IF NOT EXISTS replies (
    position INTEGER PRIMARY KEY,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    id TEXT NOT NULL,
    message TEXT NOT NULL,
    UNIQUE (turn, id)
);
CREATE TABLE IF NOT EXISTS approvals (
    id TEXT PRIMARY KEY,
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    call TEXT NOT NULL,
    expires TEXT NOT NULL,
    approved INTEGER,
    spent INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX IF NOT EXISTS approvals_by_turn ON approvals (turn);
CREATE TABLE IF NOT EXISTS tickets (
    id INTEGER PRIMARY KEY,
    visitor TEXT NOT NULL,
    origin TEXT,
    subject TEXT NOT NULL,
    details TEXT NOT NULL,
    created TEXT NOT NULL,
    UNIQUE (visitor, origin)
);
CREATE TABLE IF NOT EXISTS orders (
    id TEXT PRIMARY KEY,
    item_en TEXT NOT NULL,
    item_zh TEXT NOT NULL,
    status TEXT NOT NULL,
    total REAL NOT NULL,
    warehouse TEXT NOT NULL
);
"""

# A document's passages are the rows from `first` to `first + chunks - 1`.
KNOWLEDGE = """
CREATE TABLE IF NOT EXISTS documents (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    digest TEXT NOT NULL,
    first INTEGER NOT NULL UNIQUE,
    chunks INTEGER NOT NULL
);
CREATE VIRTUAL TABLE IF NOT EXISTS passages
    USING fts5(terms, text UNINDEXED, tokenize = 'porter unicode61');
"""


def connect(path: Path, schema: str) -> sqlite3.Connection:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(path, check_same_thread=False)  # the server may have another thread
    except (OSError, sqlite3.OperationalError) as error:
        raise SetupError(
            f"Cannot keep the desk's files in {path.parent} ({error})."
            " Name a folder that can be written to with --data."
        ) from None
    try:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise sqlite3.DatabaseError(
                f"it is in format {found}, and this Booth reads format {FORMAT}. "
                "Upgrade Booth, or name another folder with --data."
            )
        db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON"
        )
        if not found:
            db.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT}; COMMIT")
    except sqlite3.DatabaseError as error:
        db.close()
        raise SetupError(f"Cannot use {path}: {error}") from None
    db.row_factory = sqlite3.Row
    return db


def timestamp(moment: datetime | None = None) -> str:
    """ISO 8601 of one length, so that two compare as text."""
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
