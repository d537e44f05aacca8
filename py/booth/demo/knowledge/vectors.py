"""Search by meaning: a few vectors for each passage, in knowledge.db and in memory."""

import logging
import re
import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import numpy as np

from booth.demo.knowledge.encoder import Encoder, Vectors
from booth.demo.knowledge.indexer import split_heading

MAX_PASSAGES = 20_000  # all of their vectors are held in memory
START_SECONDS = 20  # how long the server's start waits for missing vectors
_WHOLE = 0.65  # the share of a passage with a heading in the vector of each of its parts
_PENDING = """
SELECT row FROM (SELECT rowid AS row FROM passages ORDER BY rowid LIMIT ?)
WHERE NOT EXISTS (SELECT 1 FROM vectors WHERE passage = row AND model = ?)"""
# The text is compared since its document may have been replaced meanwhile, and its row used again.
_STORE = """
REPLACE INTO vectors (passage, model, data)
SELECT rowid, ?, ? FROM passages WHERE rowid = ? AND text = ?"""
_SENTENCE = re.compile(r".{12,}?(?:[。！？；\n]|[.!?] |$)", re.S)
_UNRELATED = [
    "The train leaves at noon.",
    "Whales are mammals.",
    "请把盐递给我。",
    "How tall is he?",
]


log = logging.getLogger("booth.desk")


class VectorIndex:
    def __init__(self, encoder: Encoder, path: Path) -> None:
        self._encoder, self._path = encoder, path
        # Models differ in how alike they find unrelated texts. That level is taken as zero.
        samples = encoder.encode(_UNRELATED)
        self._zero = float((samples @ samples.T)[np.triu_indices(len(samples), 1)].mean())
        self._version: tuple[int, int] | None = None
        self._matrix: Vectors = samples[:0]
        self._passages = np.zeros(0, int)  # the passage of each row of the matrix
        self._thread = ThreadPoolExecutor(1, "booth-embeddings")
        self._closing = False
        wait([self.update()], START_SECONDS)

    def close(self) -> None:
        self._closing = True
        self._thread.shutdown()

    def update(self) -> Future[None]:
        """Embeds, in the background, each passage that has no vectors from this model."""
        return self._thread.submit(self._update)

    def _update(self) -> None:
        try:
            with closing(sqlite3.connect(self._path, timeout=200)) as db:
                db.execute("PRAGMA synchronous = NORMAL")
                for (row,) in db.execute(_PENDING, (MAX_PASSAGES, self._encoder.id)).fetchall():
                    if self._closing:
                        return
                    query = "SELECT text FROM passages WHERE rowid = ?"
                    for (text,) in db.execute(query, (row,)).fetchall():  # none if it was deleted
                        data = _embed(self._encoder, text).tobytes()
                        with db:
                            db.execute(_STORE, (self._encoder.id, data, row, text))
        except Exception:
            log.exception("Some passages got no vectors, and are found by their words only.")

    def similarities(self, db: sqlite3.Connection, question: str) -> dict[int, float]:
        """From about 0 for unrelated to 1, for each passage that has vectors, the closest first."""
        self._load(db)
        scores = (self._matrix @ self._encoder.encode([question])[0] - self._zero) / (
            1 - self._zero
        )
        order = np.argsort(-scores)
        _, firsts = np.unique(self._passages[order], return_index=True)
        best = order[np.sort(firsts)]
        return dict(zip(self._passages[best].tolist(), scores[best].tolist(), strict=True))

    def _load(self, db: sqlite3.Connection) -> None:
        query = "SELECT (SELECT count(*) FROM vectors), (SELECT max(id) FROM vectors)"
        if (version := tuple(db.execute(query).fetchone())) == self._version:
            return
        query = "SELECT passage, data FROM vectors WHERE model = ?"
        rows, width = db.execute(query, (self._encoder.id,)).fetchall(), self._matrix.shape[1]
        data = np.frombuffer(b"".join(data for _, data in rows), np.float32)
        self._matrix, self._version = data.reshape(-1, width), version
        self._passages = np.array(
            [passage for passage, data in rows for _ in range(len(data) // 4 // width)], int
        )


def _embed(encoder: Encoder, passage: str) -> Vectors:
    """A question may be like the heading, or like one sentence. Each is blended with the whole,
    since alone a short one is like any question of its form: "Can I ...?"."""
    heading, body = split_heading(passage)
    texts = [passage, heading.rpartition("\n")[2]] if heading else []
    texts += _SENTENCE.findall(body) or [body]
    vectors = encoder.encode([text.strip("#* \n") for text in texts])
    if heading:
        vectors += _WHOLE * (vectors[0] - vectors)
    return vectors
