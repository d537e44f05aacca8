"""The list of conversations: those in a store, and those that only a desk holds."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from booth.storage.search import normalized, search_terms
from booth.storage.store import StorageFailed, Summary, ThreadStore

UNDO_SECONDS = 15


class ThreadIndex:
    def __init__(
        self,
        store: ThreadStore,
        has_agent: Callable[[Summary], bool],
        on_change: Callable[[], None],
    ) -> None:
        self.summaries: dict[str, Summary] = {}
        self.revision = 0
        self._remote: dict[str, list[Summary]] = {}  # by the URL of a desk's line
        self._store, self._has_agent, self._on_change = store, has_agent, on_change

    async def load(self) -> None:
        self._take(await self._store.summaries())

    async def load_one(self, thread_id: str) -> None:
        if thread_id not in self.summaries and (summary := await self._store.summary(thread_id)):
            self._take([summary])

    def _take(self, summaries: Iterable[Summary]) -> None:
        for summary in summaries:
            self.summaries.setdefault(summary.id, summary)
        self.changed()

    def listed(self, line: str) -> list[Summary]:
        """Newest first. One whose agent the page no longer has stays stored, but is left out."""
        known = {name for each in self.summaries.values() for name in (each.id, each.session)}
        remote = {each.id: each for each in self._only_remote() if each.id not in known}
        here = (s for s in self.summaries.values() if not s.deleted and self._has_agent(s))
        on_line = (each for each in (*here, *remote.values()) if each.line == line)
        return sorted(on_line, key=lambda each: -each.updated)

    def find(self, thread_id: str) -> Summary | None:
        remote = (each for each in self._only_remote() if each.id == thread_id)
        return self.summaries.get(thread_id) or next(remote, None)

    def note(self, summary: Summary) -> None:
        """Shows it at once. The caller stores it."""
        if self.summaries.get(summary.id) != summary:
            self.summaries[summary.id] = summary
            self.changed()

    def note_remote(self, source: str, summaries: list[Summary]) -> None:
        self._remote[source] = summaries
        self.changed()

    async def search(self, query: str) -> set[str]:
        """Ids of the threads that hold every term, in their title or their messages."""
        terms, found = search_terms(query), {}
        with suppress(StorageFailed):
            found = await self._store.search(terms)
        for summary in (*self.summaries.values(), *self._only_remote()):
            title = normalized(summary.title)
            found.setdefault(summary.id, set()).update(term for term in terms if term in title)
        return {thread_id for thread_id, hits in found.items() if hits == terms}

    def changed(self) -> None:
        self.revision += 1
        self._on_change()

    def _only_remote(self) -> Iterator[Summary]:
        listed = (each for summaries in self._remote.values() for each in summaries)
        return (each for each in listed if each.id not in self.summaries)
