"""The knowledge base. No work on it runs in the server's thread."""

import asyncio
import json
import sqlite3
import sys
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from booth.demo.database import Database
from booth.demo.knowledge import indexer, schema
from booth.demo.knowledge.search import Passage, search
from booth.demo.refusals import Refusal
from booth.server import SetupError
from booth.wire.simple import Document, Ingested

if TYPE_CHECKING:
    from booth.demo.knowledge.vectors import VectorIndex

SAMPLES = Path(__file__).parent / "samples"
INDEX_SECONDS = 180
EMBED_SECONDS = 20  # how long an upload waits for its vectors; the rest are made afterwards


class Knowledge:
    def __init__(self, data: Path, embeddings: str | None = None) -> None:
        self._database = Database(data / "knowledge.db", schema.MIGRATIONS)
        self._writing = asyncio.Lock()  # one indexer at a time, which bounds memory too
        self._vectors = None
        if embeddings:
            try:
                self._vectors = _open_vectors(embeddings, self._database.path)
            except SetupError:
                self.close()
                raise

    def close(self) -> None:
        if self._vectors:
            self._vectors.close()
        self._database.close()

    async def ingest(self, title: str, file: BinaryIO) -> Ingested:
        command = (sys.executable, "-P", indexer.__file__, str(self._database.path), title)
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
        if self._vectors:
            await asyncio.wait([asyncio.wrap_future(self._vectors.update())], timeout=EMBED_SECONDS)
        return cast("Ingested", result)

    async def delete(self, document: str) -> bool:
        async with self._writing:
            return await self._database.write(indexer.remove, document)

    async def documents(self) -> list[Document]:
        query = "SELECT id, title, chunks FROM documents ORDER BY first"
        rows = await self._database.read(lambda db: db.execute(query).fetchall())
        return [{"docId": key, "title": title, "chunks": n} for key, title, n in rows]

    async def search(self, question: str, limit: int) -> list[Passage]:
        """The best passages, however poor: a model, or `confident`, then judges them."""

        def find(db: sqlite3.Connection) -> list[Passage]:
            similarities = self._vectors.similarities(db, question) if self._vectors else {}
            return search(db, question, limit, similarities)

        return await self._database.read(find)


def _open_vectors(name: str, path: Path) -> VectorIndex:
    try:
        from booth.demo.knowledge.encoder import Encoder
        from booth.demo.knowledge.vectors import VectorIndex
    except ImportError:
        raise SetupError(
            "--embeddings needs an extra. In Booth's folder: pip install '.[embeddings]'"
        ) from None
    try:
        return VectorIndex(Encoder(name, path.parent / "embeddings"), path)
    except Exception as error:  # four libraries read these files, each with errors of its own
        cause = str(error).strip().partition("\n")[0]
        raise SetupError(
            f"Cannot use --embeddings {name}: {cause}\nIt takes a Sentence Transformers BERT model "
            "with safetensors weights: its name on Hugging Face, or its folder."
        ) from None
