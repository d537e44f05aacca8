"""One user's history, for the event loop."""

from collections.abc import Callable
from typing import Concatenate

from sqlalchemy import Connection

from booth.chat.thread import Thread
from booth.server.errors import refusal
from booth.server.history import threads
from booth.server.history.database import Database
from booth.server.history.rows import Rows
from booth.server.limits import Limits
from booth.storage.archive import Unreadable
from booth.storage.journal import Journal
from booth.storage.store import Record, Summary
from booth.storage.sync import write_of


class User:
    def __init__(self, database: Database, owner: str, limits: Limits) -> None:
        self._database, self._owner, self._limits = database, owner, limits

    async def read[**P, T](
        self, work: Callable[Concatenate[Rows, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        return await self._database.read(lambda each: work(self._rows(each), *args, **named))

    async def write[**P, T](
        self, work: Callable[Concatenate[Rows, P], T], *args: P.args, **named: P.kwargs
    ) -> T:
        def locked(connection: Connection) -> T:
            rows = self._rows(connection)
            rows.lock()
            return work(rows, *args, **named)

        return await self._database.write(locked)

    async def open(self, thread_id: str) -> StoredThread:
        summary = await self.read(threads.summary_of, thread_id)
        if not summary or summary.deleted < 0:
            raise refusal(404, "The server does not have this conversation.")
        stored = StoredThread(self, summary)
        try:
            stored.thread = await stored.journal.catch_up(stored.thread)
        except Unreadable as error:
            raise refusal(422, f"This conversation cannot be read: {error}.") from None
        return stored

    def _rows(self, connection: Connection) -> Rows:
        return Rows(connection, self._owner, self._limits)


class StoredThread:
    """A conversation as the page would open it, and the store that its journal uses."""

    def __init__(self, user: User, summary: Summary) -> None:
        self._user, self.summary = user, summary
        self.thread, self.journal = Thread(summary.id), Journal(summary.id, self)

    async def read(self, thread_id: str, after: int = 0) -> list[Record]:
        return [*map(Record.parse, await self._user.read(threads.read, thread_id, after))]

    async def append(self, summary: Summary, record: Record, words: str) -> None:
        await self._user.write(threads.append, write_of(summary, [str(record)], words, self.thread))
