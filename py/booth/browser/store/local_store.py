"""The ThreadStore that keeps conversations in this browser."""

import asyncio
import json
from collections.abc import Awaitable, Sequence, Set
from contextlib import suppress

import js
from pyodide.ffi import JsException

from booth.browser.platform.bridge import spawn
from booth.browser.store.database import Change, Database, Key, Span
from booth.chat.thread import Thread
from booth.storage.archive import Unreadable
from booth.storage.journal import Journal
from booth.storage.search import search_text
from booth.storage.store import Conflict, Record, RecordsMissing, StorageFailed, Summary
from booth.wire.jsontext import dump_json

CONTENTS = ("records", "words", "drafts")
_WORDS = "2 "  # begins a row of words; format 1's rows begin with the thread's id


class LocalStore:
    """New threads go into the first scope. One found in another scope stays where it is."""

    def __init__(self, scopes: Sequence[str]) -> None:
        self.databases = [*map(Database, dict.fromkeys(scopes))]
        self._homes: dict[str, Database] = {}  # by thread id
        self._indexing: asyncio.Task[None] | None = None
        self._persisting: asyncio.Task[None] | None = None

    async def summaries(self) -> list[Summary]:
        return await self._summaries(())

    async def summary(self, thread_id: str) -> Summary | None:
        return next(iter(await self._summaries((thread_id,))), None)

    async def _summaries(self, prefix: Key) -> list[Summary]:
        found: dict[str, Summary] = {}
        for database in self.databases:
            for text in await database.read("threads", prefix):
                with suppress(ValueError, TypeError):  # left as it is, for a page that can read it
                    summary = Summary.parse(text)
                    self._homes.setdefault(summary.id, database)
                    # In format 1 the scope is the agent's URL.
                    found.setdefault(
                        summary.id, summary._replace(agent=summary.agent or database.scope)
                    )
        return [*found.values()]

    async def put_summary(self, summary: Summary) -> None:
        await self._home(summary.id).write([_summary_row(summary)])

    async def read(self, thread_id: str, after: int = 0) -> list[Record]:
        if thread_id not in self._homes and len(self.databases) > 1:
            await self.summary(thread_id)
        texts = await self._home(thread_id).read("records", (thread_id,), after)
        return [*map(Record.parse, texts)]

    def append(self, summary: Summary, record: Record, words: str) -> Awaitable[None]:
        name, number = summary.id, record.number
        changes = [Change("add", "records", (name, number), str(record)), _summary_row(summary)]
        if record.kind != "actions":
            changes.append(_words_row(name, number, words))
        # A transaction that waited for a read could not finish in a closing page. So it is judged
        # afterwards: a record that should have been refused is one that nothing builds on.
        writing = self._home(name).write(changes, look=Span((name,), number - 2))
        return self._confirm(name, record, writing)

    async def _confirm(self, name: str, record: Record, writing: Awaitable[list[Key]]) -> None:
        try:
            neighbours = await writing
        except StorageFailed as error:
            raise (Conflict(error.reason) if error.reason == "ConstraintError" else error) from None
        if neighbours and neighbours[-1] != (name, record.number - 1):
            raise Conflict("ConstraintError")
        if not neighbours and record.base:
            raise RecordsMissing("NotFoundError")
        if record.base < record.number - 1:
            replaced = Span((name,), record.base or -1, record.number)
            self._home(name).write_quietly(
                [Change("clear", store, replaced) for store in ("records", "words")]
            )
        self._persisting = self._persisting or spawn(_ask_to_persist())

    async def search(self, terms: Set[str]) -> dict[str, set[str]]:
        self._indexing = self._indexing or spawn(self._index_format_1())
        await asyncio.wait([self._indexing])
        found: dict[str, set[str]] = {}
        for name, row, start in await self._words():
            found.setdefault(name, set()).update(t for t in terms if row.find(t, start) >= 0)
        return found

    async def _words(self) -> list[tuple[str, str, int]]:
        """Each row, with its thread and where its words start."""
        rows = [row for database in self.databases for row in await database.read("words")]
        starts = ((row, row.find("\n")) for row in rows)
        return [(json.loads(row[:at].removeprefix(_WORDS)), row, at) for row, at in starts]

    async def _index_format_1(self) -> None:
        """Format 1 kept Markdown marks in its words, and left out other versions and files."""
        with suppress(StorageFailed):
            done = {name for name, row, _ in await self._words() if row.startswith(_WORDS)}
            for name in [each.id for each in await self.summaries() if not each.deleted]:
                if name not in done:
                    with suppress(Unreadable):
                        thread = await Journal(name, self).catch_up(Thread(name))
                        await self._home(name).write([_words_row(name, 0, search_text(thread))])

    async def erase(self, thread_id: str, stores: Sequence[str] = CONTENTS) -> None:
        for database in self.databases:  # its draft may be in another scope than its records
            await database.write([Change("clear", store, (thread_id,)) for store in stores])

    async def copy_from(self, other: LocalStore, summary: Summary) -> None:
        changes, key = [_summary_row(summary)], (summary.id,)
        for database in other.databases:
            for store in CONTENTS:
                rows = await database.rows(store, key)
                changes += [Change("put", store, *row) for row in rows.items()]
        await self._home(summary.id).write(changes)
        self._indexing = None

    def _home(self, thread_id: str) -> Database:
        return self._homes.get(thread_id, self.databases[0])


def _summary_row(summary: Summary) -> Change:
    return Change("put", "threads", (summary.id,), dump_json(summary._asdict()))


def _words_row(thread_id: str, number: int, words: str) -> Change:
    return Change("put", "words", (thread_id, number), f"{_WORDS}{dump_json(thread_id)}\n{words}")


async def _ask_to_persist() -> None:
    """Otherwise the browser may evict the conversations when the disk runs low."""
    with suppress(JsException, AttributeError):  # plain HTTP has no `navigator.storage`
        await js.navigator.storage.persist()
