"""Writes on their way to the server. Each waits in IndexedDB, so that a closed tab loses none."""

import asyncio
import json
from contextlib import suppress

from booth.browser.shell.page import Page
from booth.browser.store.database import Change, Database, Key
from booth.chat import actions
from booth.chat.problems import Problem
from booth.features.history.api import Api, Unreachable
from booth.features.history.attachments import Attachments
from booth.storage.archive import read_actions
from booth.storage.store import Conflict, Record, StorageFailed
from booth.storage.sync import Write
from booth.wire.jsontext import dump_json

NOTICE = "outbox"
QUIET_FAILURES = 3
WAITING = Problem(
    "Not saved on the server yet. {said}",
    "It is kept in this browser, and will be sent as soon as it can be.",
)


class Outbox:
    def __init__(self, page: Page, api: Api, attachments: Attachments, scope: str) -> None:
        self._page, self._api, self._attachments = page, api, attachments
        self._database = Database(f"{scope} outbox")
        self._last: dict[str, asyncio.Task[None]] = {}  # by thread
        self._flushing, self._is_flushed = asyncio.Lock(), False
        # From an earlier page, and refused since the conversation had moved on. By thread.
        self.refused: list[tuple[str, actions.Sent | actions.Edited]] = []

    @property
    def is_busy(self) -> bool:
        return not all(each.done() for each in self._last.values())

    def send(self, write: Write, number: int) -> asyncio.Task[None]:
        """In order for each thread. If one fails, so do those that were made to follow it."""
        name, previous = write["summary"].id, self._last.get(write["summary"].id)
        if previous and previous.done() and not isinstance(previous.exception(), Conflict):
            previous = None
        self._database.write_quietly([Change("put", "records", (name, number), dump_json(write))])
        self._last[name] = asyncio.ensure_future(self._deliver(write, (name, number), previous))
        return self._last[name]

    def forget_conflict(self, thread_id: str) -> None:
        """The thread is being read again."""
        if (last := self._last.get(thread_id)) and last.done():
            del self._last[thread_id]

    async def flush(self) -> None:
        """Sends what an earlier page left, once. Raises Unreachable."""
        async with self._flushing:
            rows: dict[Key, str] = {}
            with suppress(StorageFailed):
                rows = {} if self._is_flushed else await self._database.rows("records")
            failed: set[str] = set()
            for key, text in rows.items():
                name, write = str(key[0]), json.loads(text)
                if name in failed or not await self._is_taken(write):
                    failed.add(name)
                    await self._rescue(name, write)
                self._database.write_quietly([Change("delete", "records", key)])
            self._is_flushed = True

    async def _is_taken(self, write: Write) -> bool:
        try:
            await self._api("POST", "records", write)
        except Unreachable:
            raise
        except StorageFailed:
            return False
        return True

    async def _rescue(self, name: str, write: Write) -> None:
        with suppress(StorageFailed):  # its attachment went with an erased conversation
            text = await self._attachments.put_back(name, write["records"][0], write["files"])
            record = Record.parse(text)
            for action in read_actions(record.body) if record.kind == "actions" else ():
                if isinstance(action, actions.Sent | actions.Edited):
                    self.refused.append((name, action))

    async def _deliver(self, write: Write, key: Key, previous: asyncio.Task[None] | None) -> None:
        failures = tries = 0
        try:
            if previous:
                await previous
            while True:
                try:
                    await self._api("POST", "records", write)
                    return self._attachments.note_stored(write["summary"].id, write["files"])
                except Unreachable as error:
                    if (tries := tries + 1) == QUIET_FAILURES:
                        said = self._page.t.problem(error.problem)[0]
                        self._page.complain(WAITING._replace(said=said), NOTICE)
                    failures = await self._page.network.pause(failures)
        finally:
            self._database.write_quietly([Change("delete", "records", key)])
            if tries:
                self._page.dismiss(NOTICE)
