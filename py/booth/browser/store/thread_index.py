"""The list of an agent's threads: those in this browser, and those that only a desk holds."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from booth.browser.store.database import Change, Database, StorageFailed
from booth.browser.store.tabs import Tabs
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import JsonObject

UNDO_SECONDS = 15


class Summary(NamedTuple):
    id: str
    line: str
    title: str
    updated: float
    status: str = "idle"  # or running, or waiting
    session: str = ""  # a desk's name for it
    deleted: float = 0  # when; -1 once its records are gone, so that a desk cannot list it again


class ThreadIndex:
    def __init__(self, database: Database, tabs: Tabs, on_change: Callable[[], None]) -> None:
        self.summaries: dict[str, Summary] = {}
        self.revision = 0
        self._remote: dict[str, list[Summary]] = {}  # by line
        self._database, self._tabs, self._on_change = database, tabs, on_change

    async def load(self) -> None:
        self._take(await self._database.read("threads"))

    async def load_one(self, thread_id: str) -> None:
        if thread_id not in self.summaries:
            self._take(await self._database.get("threads", (thread_id,)))

    def _take(self, texts: list[str]) -> None:
        for text in texts:
            with suppress(ValueError, TypeError):  # left as it is, for a page that can read it
                summary = summary_from(json.loads(text))
                self.summaries.setdefault(summary.id, summary)
        self._changed()

    def listed(self, line: str) -> list[Summary]:
        known = {name for each in self.summaries.values() for name in (each.id, each.session)}
        remote = (each for each in self._remote.get(line, ()) if each.id not in known)
        here = (each for each in self.summaries.values() if each.line == line and not each.deleted)
        return sorted([*here, *remote], key=lambda each: -each.updated)

    def find(self, thread_id: str) -> Summary | None:
        remote = (each for line in self._remote.values() for each in line if each.id == thread_id)
        return self.summaries.get(thread_id) or next(remote, None)

    def note(self, summary: Summary) -> Change:
        """Shows it at once. The caller stores the change."""
        if self.summaries.get(summary.id) != summary:
            self.summaries[summary.id] = summary
            self._changed()
        return Change("put", "threads", (summary.id,), dump_json(summary._asdict()))

    def note_remote(self, line: str, summaries: list[Summary]) -> None:
        self._remote[line] = summaries
        self._changed()

    async def store(self, summary: Summary) -> None:
        await self._database.write([self.note(summary)])
        self._tabs.tell("saved", summary.id, summary=summary._asdict(), tickets=[])

    async def erase(self, summary: Summary) -> None:
        contents = [
            Change("clear", store, (summary.id,)) for store in ("records", "words", "drafts")
        ]
        await self._database.write(contents)  # by itself: a full store refuses any write that adds
        await self.store(summary._replace(title="", deleted=-1))

    async def search(self, query: str) -> set[str]:
        """Ids of the threads that hold every word, in their title or their messages."""
        terms = set(query.casefold().split())
        titled = [*self.summaries.values(), *(s for line in self._remote.values() for s in line)]
        found = {s.id: {term for term in terms if term in s.title.casefold()} for s in titled}
        with suppress(StorageFailed):
            for record in await self._database.read("words"):
                start = record.find("\n")
                if hits := {term for term in terms if record.find(term, start) >= 0}:
                    found.setdefault(json.loads(record[:start]), set()).update(hits)
        return {thread_id for thread_id, hits in found.items() if hits == terms}

    def _changed(self) -> None:
        self.revision += 1
        self._on_change()


def summary_from(fields: JsonObject) -> Summary:
    summary = Summary(**fields)
    if not isinstance(summary.title, str) or not isinstance(summary.updated, int | float):
        raise TypeError("a thread's summary is damaged")
    return summary
