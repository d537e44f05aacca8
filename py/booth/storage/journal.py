"""One thread's records: which to write next, and how to read them back.

A thread at rest is stored as results: a checkpoint, then what changed in each turn. Actions are
stored only while a run is in flight, and the turn's results replace them.
"""

import asyncio
import json
from functools import partial
from itertools import groupby

from booth.chat.actions import Action
from booth.chat.thread import Thread
from booth.storage import archive
from booth.storage.archive import Unreadable
from booth.storage.changes import apply_changes, write_changes
from booth.storage.search import search_text
from booth.storage.store import Conflict, Record, RecordsMissing, RecordStore, Summary
from booth.wire.jsontext import dump_json

# A checkpoint costs the whole thread, so one is written only when the changes have grown to match.
SMALL_LOG = 2**16  # characters
LONG_LOG = 200  # records


class Journal:
    def __init__(self, thread_id: str, store: RecordStore) -> None:
        self._id, self._store = thread_id, store
        self.reset()

    def reset(self) -> None:
        """Forgets all that it has read and written."""
        self.is_behind = False  # the thread holds what storage lacks, so a checkpoint comes next
        self.has_diverged = False  # and storage holds what the thread lacks: no more is written
        self.is_format_1 = False  # the last record that was read
        self._last = 0  # the highest number that is known to be stored
        self._tip = 0  # the record that `_pending` follows
        self._settled, self._settled_thread = 0, Thread(self._id)  # the last record of results
        self._pending: list[Action] = []
        self._writes = 0  # under way
        self._checkpoint_size = self._log_size = self._log_length = 0

    @property
    def is_empty(self) -> bool:
        return not self._last

    @property
    def has_actions(self) -> bool:
        """Part of the thread is stored as actions, and has yet to be stored as results."""
        return self._tip != self._settled

    def add(self, action: Action) -> None:
        if not self.is_behind:
            self._pending.append(action)

    async def catch_up(self, thread: Thread) -> Thread:
        """Applies what other writers have stored. Raises Unreadable or StorageFailed."""
        records = await self._store.read(self._id, after=self._last)
        if not records or self.is_behind:
            self.has_diverged |= bool(records)
            return thread
        if chain := self._chain(records):
            try:
                thread = self._apply(thread, chain)
            except Unreadable:
                raise
            except Exception as error:  # damage can fail in any way
                raise Unreadable("it is damaged") from error
        elif self.is_empty:
            raise Unreadable("it is damaged")
        self._last = records[-1].number
        return thread

    def _chain(self, records: list[Record]) -> list[Record]:
        """The newest record that can be applied, after those that it builds on.

        That leaves out records that were replaced, and those that follow a failed write.
        """
        known = {0, self._settled, self._tip}
        usable: dict[int, Record] = {}
        for record in records:
            if record.base in known or record.base in usable:
                usable[record.number] = record
        chain, number = [], max(usable, default=0)
        while number in usable:
            chain.append(usable.pop(number))
            number = chain[-1].base
        return chain[::-1]

    def _apply(self, thread: Thread, chain: list[Record]) -> Thread:
        if chain[0].base != self._tip:
            thread = self._settled_thread if chain[0].base else Thread(self._id)
        settled = self._settled, self._settled_thread
        for kind, group in groupby(chain, key=lambda record: record.kind):
            records = [*group]
            if kind == "actions":
                for record in records:
                    thread = archive.play_actions(thread, record.body, record.format)
                continue
            if kind == "checkpoint":
                thread = archive.read_thread(json.loads(records[-1].body))
            else:
                thread = apply_changes(thread, (json.loads(each.body) for each in records))
            settled = records[-1].number, thread
        for record in chain:
            self._count(record)
        self._settled, self._settled_thread = settled
        self._tip, self.is_format_1 = chain[-1].number, chain[-1].format == 1
        return thread

    def save(self, thread: Thread, summary: Summary) -> asyncio.Future[None] | None:
        """None if nothing is to be written yet."""
        # Results replace earlier records, so each of those must be known to be this writer's.
        can_settle = not thread.unfinished and not self._writes
        number = (self._tip if self._writes else self._last) + 1
        if self.has_diverged:
            return None
        if can_settle and (self._pending or self.has_actions or self.is_behind):
            record, words = self._results(thread, number)
            self._settled, self._settled_thread, self.is_behind = number, thread, False
        elif self._pending and not self.is_behind:
            actions = archive.write_actions(self._pending)
            record, words = Record(number, "actions", self._tip, actions), ""
        else:
            return None
        self._pending, self._tip = [], number
        self._count(record)
        self._writes += 1
        writing = asyncio.ensure_future(self._store.append(summary, record, words))
        writing.add_done_callback(partial(self._on_written, number))
        return writing

    def _results(self, thread: Thread, number: int) -> tuple[Record, str]:
        is_long = self._log_size > max(SMALL_LOG, self._checkpoint_size)
        if self.is_behind or not self._checkpoint_size or is_long or self._log_length > LONG_LOG:
            body = dump_json(archive.write_thread(thread))
            return Record(number, "checkpoint", 0, body), search_text(thread)
        change, changed = write_changes(self._settled_thread, thread)
        return Record(number, "changes", self._settled, dump_json(change)), search_text(changed)

    def _count(self, record: Record) -> None:
        # Not format 1's checkpoint: the first results after it must index the whole thread again.
        if record.kind == "checkpoint" and record.format > 1:
            self._checkpoint_size, self._log_size, self._log_length = len(record.body), 0, 0
        elif record.kind == "changes":
            self._log_size += len(record.body)
            self._log_length += 1

    def _on_written(self, number: int, writing: asyncio.Future[None]) -> None:
        self._writes -= 1
        error = writing.exception()
        self.is_behind |= bool(error)
        self.has_diverged |= isinstance(error, Conflict)
        if not error or isinstance(error, RecordsMissing):
            self._last = number
