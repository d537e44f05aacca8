"""The knowledge base. No work on it runs in the server's thread."""

import asyncio
import json
import sqlite3
import sys
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from booth.demo.desk import database, indexer
from booth.demo.desk.relevance import parse_query
from booth.demo.desk.wording import Language, Refusal, say
from booth.wire.simple import Document, Ingested

INDEX_SECONDS = 180
CANDIDATES = 100  # the best by BM25, which are then judged by how much they cover


class Passage(NamedTuple):
    title: str
    text: str
    score: float


class Knowledge:
    def __init__(self, path: Path) -> None:
        database.connect(path, database.KNOWLEDGE).close()
        self._path = path.resolve()
        self._writing = asyncio.Lock()  # one indexer at a time, which bounds memory too

    async def ingest(self, title: str, file: BinaryIO) -> Ingested:
        command = (sys.executable, "-P", indexer.__file__, str(self._path), title)
        async with self._writing:
            process = await asyncio.create_subprocess_exec(
                *command, stdin=file, stdout=asyncio.subprocess.PIPE
            )
            try:
                printed, _ = await asyncio.wait_for(process.communicate(), INDEX_SECONDS)
            except TimeoutError:
                raise Refusal("too_heavy") from None
            finally:
                if process.returncode is None:
                    process.kill()
                    await process.wait()
        if process.returncode:
            raise Refusal("not_stored")
        result = json.loads(printed)
        if "refused" in result:
            raise Refusal(result["refused"])
        return cast("Ingested", result)

    async def delete(self, document: str) -> bool:
        def remove() -> bool:
            with self._open() as db, db:
                return indexer.remove(db, document)

        async with self._writing:
            return await asyncio.to_thread(remove)

    async def documents(self) -> list[Document]:
        def read() -> list[Document]:
            with self._open() as db:
                rows = db.execute("SELECT id, title, chunks FROM documents ORDER BY first")
                return [{"docId": key, "title": title, "chunks": n} for key, title, n in rows]

        return await asyncio.to_thread(read)

    async def search(self, question: str, limit: int) -> list[Passage]:
        return await asyncio.to_thread(self._search, question, limit)

    def _search(self, question: str, limit: int) -> list[Passage]:
        query = parse_query(question)
        if not query.terms:
            return []
        with self._open() as db:
            db.execute("BEGIN")  # one view, whatever is deleted meanwhile
            matching = "SELECT rowid FROM passages WHERE passages MATCH ?"
            best = db.execute(
                f"{matching} ORDER BY rank LIMIT ?", (" OR ".join(query.terms), CANDIDATES)
            )
            rows = [row for (row,) in best]
            among = f"{matching} AND +rowid IN (SELECT value FROM json_each(?))"
            matched = defaultdict(set)
            for term in query.terms:
                for (row,) in db.execute(among, (term, json.dumps(rows))):
                    matched[row].add(term)
            scores = {row: score for row in rows if (score := query.score(matched[row]))}
            found = []
            for row in sorted(scores, key=lambda row: -scores[row])[:limit]:
                title, text = db.execute(
                    "SELECT title, text FROM documents, passages "
                    "WHERE passages.rowid = :row AND :row BETWEEN first AND first + chunks - 1",
                    {"row": row},
                ).fetchone()
                found.append(Passage(title, text, round(scores[row], 2)))
            return found

    def _open(self) -> closing[sqlite3.Connection]:
        return closing(sqlite3.connect(self._path, timeout=INDEX_SECONDS))


def quote(passages: list[Passage], language: Language) -> str:
    """An answer with no model: the best passage below its heading, word for word."""
    if not passages:
        return say(
            language,
            "I don't know: nothing in the knowledge base matches this question.",
            "我不知道：知识库里没有与这个问题相关的内容。",
        )
    lines = passages[0].text.split("\n")
    start = next((no for no, line in enumerate(lines) if not indexer.is_heading(line)), 0)
    return "\n".join(lines[start:]) + " [1]"
