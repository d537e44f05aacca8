"""The tables of knowledge.db. Each step takes the file from one format to the next."""

from sqlite3 import Connection

from booth.demo.knowledge.indexer import columns

# A document's passages are the rows from `first` to `first + chunks - 1`.
_FORMAT_1 = """
CREATE TABLE documents (
    id TEXT PRIMARY KEY,
    title TEXT NOT NULL,
    digest TEXT NOT NULL,
    first INTEGER NOT NULL UNIQUE,
    chunks INTEGER NOT NULL
);
CREATE VIRTUAL TABLE passages
    USING fts5(terms, text UNINDEXED, tokenize = 'porter unicode61');
"""

# Headings get a column of their own: the second, since words in the first are cheaper to store.
# `vectors` stays empty without --embeddings.
_FORMAT_2 = """
ALTER TABLE passages RENAME TO old_passages;
CREATE VIRTUAL TABLE passages
    USING fts5(body, heading, text UNINDEXED, tokenize = 'porter unicode61');
INSERT INTO passages (rowid, heading, body, text)
    SELECT rowid, column_of(text, 0), column_of(text, 1), text FROM old_passages;
DROP TABLE old_passages;
CREATE TABLE vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    passage INTEGER NOT NULL UNIQUE,
    model TEXT NOT NULL,
    data BLOB NOT NULL
);
"""


def _to_format_2(db: Connection) -> None:
    db.create_function("column_of", 2, lambda text, number: columns(text)[number])
    db.executescript(_FORMAT_2)


MIGRATIONS = (_FORMAT_1, _to_format_2)
