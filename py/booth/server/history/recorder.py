"""Finishes the stored conversation of each run that ended with no page there to do it.

A page stores its request before it sends it. The run's log holds the rest, and any page can join
that. The recorder plays the log through the page's reducer before it expires.
"""

import asyncio
import codecs
import logging
from contextlib import suppress
from time import time
from typing import NamedTuple

from sqlalchemy import Connection, select

from booth.chat import actions, effects
from booth.chat.reducer import update
from booth.server.errors import Refusal
from booth.server.gateway.store import Log, RunKey, Store
from booth.server.history import schema, threads
from booth.server.history.database import Database
from booth.server.history.rows import Rows
from booth.server.history.user import StoredThread, User
from booth.server.limits import Limits
from booth.storage.store import status_of
from booth.storage.sync import CONFLICT
from booth.wire.stream import EventReader, condense

logger = logging.getLogger("booth")

RETRY_SECONDS = 60
AT_ONCE = 4  # logs being played


class Running(NamedTuple):
    owner: str
    thread: str
    run: str
    log: str
    started: float


class Recorder:
    def __init__(self, database: Database, store: Store, limits: Limits) -> None:
        self._database, self._store, self._limits = database, store, limits
        self._due: dict[Running, float] = {}  # ended runs, and when to record each
        self._task: asyncio.Task[None] | None = None
        self._playing = asyncio.Semaphore(AT_ONCE)

    def start(self) -> None:
        """Any request calls it too, since a mounted app has no lifespan."""
        if not self._task or self._task.done():
            self._task = asyncio.create_task(self._watch())

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])
        self._database.close()

    async def prepare(self, key: RunKey, run_id: str, body: bytes) -> bytes:
        """Notes which log belongs to a stored run, and puts the attachments into its request."""
        self.start()
        user = User(self._database, key.visitor, self._limits)
        if b"booth-file:" in body:
            text = await user.read(threads.with_files, body.decode(errors="surrogateescape"))
            body = text.encode(errors="surrogateescape")
        await user.write(_note_log, run_id, key.run)
        return body

    async def _watch(self) -> None:
        while True:
            with suppress(Refusal):  # the database is away, and has logged that
                running = await self._database.read(_all_running)
                self._due = {each: self._due[each] for each in running if each in self._due}
                await asyncio.gather(*map(self._check, running))
            await asyncio.sleep(self._limits.heartbeat_seconds)

    async def _check(self, run: Running) -> None:
        if self._due.get(run, 0) > time():
            return
        try:
            log = await self._store.find(RunKey(run.owner, run.log))
            # To ask counts as reading, so a recorded run is never cancelled as abandoned.
            if log and not (await log.progress()).sealed:
                return
            if run in self._due:
                async with self._playing:
                    await self._record(run, log)
            else:
                self._due[run] = 0  # a page that is reading it gets one heartbeat to store it
        except Exception as error:
            status = error.status if isinstance(error, Refusal) else None
            if status not in (CONFLICT, 503):
                logger.warning("A run could not be recorded: %r", status or type(error))
                self._due[run] = time() + RETRY_SECONDS

    async def _record(self, run: Running, log: Log | None) -> None:
        user = User(self._database, run.owner, self._limits)
        stored = await user.open(run.thread)
        if not stored.thread.run or stored.thread.run.id != run.run or stored.thread.executing:
            await user.write(_note_log, run.run, None)  # what is left is a page's to do
            return
        needs_page = await _play(stored, log)
        # A page tool or a queued message comes next. A page that returns will do that.
        if needs_page and time() < (last_call := run.started + self._limits.keep_seconds / 2):
            self._due[run] = last_call
            return
        _dispatch(stored, actions.Restored(time()))
        summary = stored.summary._replace(status=status_of(stored.thread))
        if writing := stored.journal.save(stored.thread, summary):
            await writing


async def _play(stored: StoredThread, log: Log | None) -> bool:
    """Does what the page's transport would. True if the reducer asked for what only a page does."""
    run, asked = stored.thread.active, set()
    ending: actions.Action = actions.Closed(run.id, "ended" if log else "gone")
    if log and (refused := (await log.progress()).refusal):
        said, wait = refused.body.decode(errors="replace"), refused.headers.get("retry-after", "")
        asked |= _dispatch(stored, actions.Refused(run.id, refused.status, said, wait))
        if stored.thread.run:  # the page would ask again, more simply
            ending = actions.Closed(stored.thread.run.id, "ended")
    elif log:
        _dispatch(stored, actions.Connected(run.id, True))
        reader = EventReader(cursor=run.cursor)
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        async for piece in log.read(int(run.cursor or 0)):
            decoded = reader.feed(decode(piece))
            received = actions.Received(run.id, time(), condense(decoded.events), reader.cursor)
            asked |= _dispatch(stored, received)
            if decoded.fault:
                ending = actions.Closed(run.id, "malformed", decoded.fault)
                break
            await asyncio.sleep(0)
    _dispatch(stored, ending)
    return not asked.isdisjoint({effects.Launch, effects.RunTool})


def _dispatch(stored: StoredThread, action: actions.Action) -> set[type]:
    stored.thread, asked = update(stored.thread, action)
    stored.journal.add(action)
    return {*map(type, asked)}


def _note_log(rows: Rows, run_id: str, log: str | None) -> None:
    table = schema.threads
    change = table.update().where(rows.where(table, run=run_id)).values(log=log, started=time())
    rows.connection.execute(change)


def _all_running(connection: Connection) -> list[Running]:
    columns = schema.threads.c
    query = select(*(columns[name] for name in Running._fields)).where(columns.log.is_not(None))
    return [Running(*row) for row in connection.execute(query)]
