"""One thread in storage: a checkpoint, then the actions since, so a save costs what changed."""

import asyncio
import json
from itertools import takewhile

from booth.browser.database import Change, Database
from booth.chat import archive
from booth.chat.actions import Action
from booth.chat.archive_format import FORMAT
from booth.chat.exports import words_of
from booth.chat.thread import Thread
from booth.wire.jsontext import dump_json

# A checkpoint costs the whole thread, so one is written only when the log has grown to match it.
SMALL_LOG = 2**16  # characters
LONG_LOG = 1500  # actions


class Journal:
    """A record is "NUMBER FORMAT KIND JSON". Numbers only grow, and none is written twice."""

    def __init__(self, thread_id: str, database: Database) -> None:
        self.is_behind = False  # a write failed, so only a checkpoint can go on
        self._id, self._database = thread_id, database
        self._number = 0
        self._pending: list[Action] = []
        self._checkpoint_size = self._log_size = self._log_length = 0
        self._indexed = ""  # the key of the last item that search knows

    @property
    def is_empty(self) -> bool:
        return not self._number

    @property
    def has_pending(self) -> bool:
        return bool(self._pending)

    def add(self, action: Action) -> None:
        if not self.is_behind:
            self._pending.append(action)

    async def catch_up(self, thread: Thread) -> Thread:
        """Plays what is stored beyond this journal's last record. Raises Unreadable."""
        number = self._number
        for record in await self._database.read("records", (self._id,), after=number):
            try:
                written, version, kind, text = record.split(" ", 3)
                if int(version) > FORMAT:
                    raise archive.Unreadable(f"a newer Booth wrote it, in format {version}")
                if kind == "checkpoint":
                    thread = archive.read_thread(json.loads(text))
                    self._checkpoint_size, self._log_size, self._log_length = len(text), 0, 0
                elif int(written) == number + 1:
                    thread = archive.play_actions(thread, text)
                    self._log_size += len(text)
                    self._log_length += text.count('["Received"')
                else:
                    break  # the write before it failed
                number = int(written)
            except archive.Unreadable:
                raise
            except Exception as error:  # damage can break the reducer in any way
                raise archive.Unreadable(repr(error)) from error
        if number != self._number and not thread.run and (last := thread.timeline.last):
            self._indexed = last.key
        self._number = number
        return thread

    def save(self, thread: Thread, *also: Change) -> asyncio.Future[None] | None:
        at_rest = not thread.run and not thread.executing
        if not (at_rest if self.is_behind else self._pending):
            return None
        actions, self._pending = self._pending, []
        text = archive.write_actions(actions)
        self._log_size += len(text)
        self._log_length += len(actions)
        self._number += 1
        is_long = (
            self._log_size > max(SMALL_LOG, self._checkpoint_size) or self._log_length > LONG_LOG
        )
        if at_rest and (is_long or self.is_behind):
            changes = self._checkpoint(thread)
        else:
            changes = [self._record("actions", text)]
        return self._database.write([*changes, *(self._index(thread) if at_rest else ()), *also])

    def _checkpoint(self, thread: Thread) -> list[Change]:
        text = dump_json(archive.write_thread(thread))
        self._checkpoint_size, self._log_size, self._log_length = len(text), 0, 0
        self.is_behind, self._indexed = False, ""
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
