"""The part of a ThreadStore that a journal uses, in memory."""

import asyncio
import json

from booth.chat.patch import Patcher
from booth.chat.thread import Thread
from booth.storage import archive
from booth.storage.journal import Journal
from booth.storage.store import Conflict, Record, RecordsMissing, Summary
from booth.wire.jsontext import dump_json

SUMMARY = Summary("t", "chat", "Title", 1)


class MemoryStore:
    def __init__(self, lines=()):
        self.lines = {int(line.split()[0]): line for line in lines}
        self.words = {}
        self.failures = []  # for the next writes

    @property
    def kinds(self):
        return [Record.parse(line).kind for line in self.lines.values()]

    async def read(self, thread_id, after=0):
        return [Record.parse(line) for n, line in sorted(self.lines.items()) if n > after]

    async def append(self, summary, record, words):
        if self.failures:
            raise self.failures.pop()
        if max(self.lines, default=0) >= record.number:
            raise Conflict("taken")
        if record.base and record.number - 1 not in self.lines:
            raise RecordsMissing("gone")
        for replaced in range(record.base + 1, record.number):
            self.lines.pop(replaced, None)
            self.words.pop(replaced, None)
        self.lines[record.number], self.words[record.number] = str(record), words


def opened(store):
    """A new journal of the store's thread, and that thread."""
    journal = Journal("t", store)
    return journal, asyncio.run(journal.catch_up(Thread("t")))


def save(journal, *threads):
    """Each thread's write begins before the one before it has ended."""

    async def write():
        writes = filter(None, [journal.save(thread, SUMMARY) for thread in threads])
        await asyncio.gather(*writes, return_exceptions=True)

    asyncio.run(write())


def spelled_out(written):
    """A checkpoint with its states as values: a patch depends on the order of keys."""
    patcher, states = Patcher({}), []
    for patch in written["states"]:
        patcher.apply(patch)
        states.append(json.loads(json.dumps(patcher.document)))
    return written | {"states": states, "format": None}


def contents(thread):
    return spelled_out(json.loads(dump_json(archive.write_thread(thread))))
