"""One thread in storage: a checkpoint, then the actions since, so a save costs what changed."""

import asyncio
import json
from functools import partial
from itertools import takewhile

from booth.browser.store.database import Change, Database, StorageFailed
from booth.chat.actions import Action
from booth.chat.plain_text import words_of
from booth.chat.thread import Thread
from booth.storage import archive
from booth.storage.archive_format import FORMAT
from booth.wire.jsontext import dump_json

# A checkpoint costs the whole thread, so one is written only when the log has grown to match it.
SMALL_LOG = 2**16  # characters
LONG_LOG = 1500  # actions


class Journal:
    """A record is "NUMBER FORMAT KIND JSON", added under the number after the last one read.

    So if another page has written meanwhile, the write fails, and takes nothing of that page's.
    """

    def __init__(self, thread_id: str, database: Database) -> None:
        self.is_behind = False  # the thread holds what storage lacks, so a checkpoint comes next
        self.has_diverged = False  # and storage holds what the thread lacks: no more is written
        self._id, self._database = thread_id, database
        self._stored = 0  # the last record that is known to be there
        self._writes = 0  # under way
        self._number = 0  # of the last one begun
        self._has_gap = False  # a write failed, and those after it cannot be played
        self._pending: list[Action] = []
        self._checkpoint_size = self._log_size = self._log_length = 0
        self._indexed = ""  # the key of the last item that search knows

    @property
    def is_empty(self) -> bool:
        return not self._stored

    def add(self, action: Action) -> None:
        self.is_behind |= self._has_gap
        if not self.is_behind:
            self._pending.append(action)

    async def catch_up(self, thread: Thread) -> Thread:
        """Plays what is stored beyond this journal's last record. Raises Unreadable."""
        number, has_gap = self._stored, self._has_gap
        records = await self._database.read("records", (self._id,), after=number)
        if not records or self.is_behind:
            self.has_diverged |= bool(records)
            return thread
        for record in records:
            try:
                written, version, kind, text = record.split(" ", 3)
                if int(version) > FORMAT:
                    raise archive.Unreadable(f"a newer Booth wrote it, in format {version}")
                has_gap = kind != "checkpoint" and (has_gap or int(written) != number + 1)
                if not has_gap:
                    thread = self._play(thread, kind, text)
                number = int(written)
            except archive.Unreadable:
                raise
            except Exception as error:  # damage can break the reducer in any way
                raise archive.Unreadable("it is damaged") from error
        if has_gap and not thread.timeline.last:
            raise archive.Unreadable("it is damaged")
        if not thread.run and (last := thread.timeline.last):
            self._indexed = last.key
        self._stored, self._has_gap = number, has_gap
        return thread

    def _play(self, thread: Thread, kind: str, text: str) -> Thread:
        if kind == "checkpoint":
            self._checkpoint_size, self._log_size, self._log_length = len(text), 0, 0
            return archive.read_thread(json.loads(text))
        self._log_size += len(text)
        self._log_length += text.count('["Received"')
        return archive.play_actions(thread, text)

    def save(self, thread: Thread, *also: Change) -> asyncio.Future[None] | None:
        at_rest = not thread.unfinished
        can_go_on = at_rest and not self._writes if self.is_behind else self._pending
        if self.has_diverged or not can_go_on:
            return None
        actions, self._pending = self._pending, []
        text = archive.write_actions(actions)
        self._log_size += len(text)
        self._log_length += len(actions)
        self._number = (self._number if self._writes else self._stored) + 1
        is_long = (
            self._log_size > max(SMALL_LOG, self._checkpoint_size) or self._log_length > LONG_LOG
        )
        # A checkpoint removes the records before it, so each of those must be known to be ours.
        if at_rest and not self._writes and (is_long or self.is_behind):
            changes = self._checkpoint(thread)
        else:
            changes = [self._record("actions", text)]
        writing = self._database.write([*changes, *(self._index(thread) if at_rest else ()), *also])
        self._writes += 1
        writing.add_done_callback(partial(self._on_written, self._number))
        return writing

    def _on_written(self, number: int, writing: asyncio.Future[None]) -> None:
        self._writes -= 1
        if isinstance(error := writing.exception(), StorageFailed):
            self.is_behind = True
            self.has_diverged |= error.reason == "ConstraintError"
        else:
            self._stored = number

    def _checkpoint(self, thread: Thread) -> list[Change]:
        text = dump_json(archive.write_thread(thread))
        self._checkpoint_size, self._log_size, self._log_length = len(text), 0, 0
        self.is_behind, self._has_gap, self._indexed = False, False, ""
        older = Change("trim", "records", (self._id, self._number))
        return [self._record("checkpoint", text), older, Change("clear", "words", (self._id,))]

    def _record(self, kind: str, text: str) -> Change:
        record = f"{self._number} {FORMAT} {kind} {text}"
        return Change("add", "records", (self._id, self._number), record)

    def _index(self, thread: Thread) -> list[Change]:
        known, last = self._indexed, thread.timeline.last
        news = takewhile(lambda item: item.key != known, thread.timeline.backward())
        words = "\n".join(filter(None, map(words_of, news))).casefold()
        self._indexed = last.key if last else ""
        key = self._id, self._number
        return [Change("put", "words", key, f"{dump_json(self._id)}\n{words}")] if words else []
