"""The ThreadStore that keeps conversations on the server."""

import asyncio
from collections.abc import Awaitable, Callable, Set
from contextlib import suppress

from booth.browser.net.agents import Endpoint
from booth.browser.net.requests import Client
from booth.browser.platform.bridge import spawn
from booth.browser.shell.page import Page
from booth.browser.store.local_store import LocalStore
from booth.features.history.api import Api
from booth.features.history.attachments import Attachments, ShorteningClient
from booth.features.history.outbox import Outbox
from booth.features.history.upload import upload
from booth.storage.store import Record, StorageFailed, Summary
from booth.storage.sync import write_of

EDITABLE = ("title", "deleted", "agent", "agent_id")  # the rest follows the records


class ServerStore:
    """A conversation that this browser holds is uploaded first. If that fails, it stays there."""

    def __init__(self, page: Page, local: LocalStore) -> None:
        self._page, self._local, self._api = page, local, page.part(Api)
        self._attachments = Attachments(self._api)
        self.outbox = Outbox(page, self._api, self._attachments, local.databases[0].scope)
        self._uploads: dict[str, asyncio.Task[bool]] = {}
        self._kept_here: set[str] = set()
        self._known: dict[str, Summary] = {}  # as the server last had them
        self._revision = self._writes_begun = self._edits_under_way = 0

    def client(self, agent: Endpoint, headers: Callable[[], Awaitable[dict[str, str]]]) -> Client:
        return ShorteningClient(agent, headers, self._attachments)

    async def summaries(self) -> list[Summary]:
        await self.outbox.flush()
        here: list[Summary] = []
        with suppress(StorageFailed):
            here = await self._local.summaries()
        spawn(self._upload_all(here))
        found = await self._api("GET", "summaries")
        self._revision = found["revision"]
        return [*(self._note(Summary(**each)) for each in found["summaries"]), *here]

    async def changes(self) -> list[Summary]:
        """Since the last call. Nothing if this page wrote meanwhile: the answer may be older."""
        begun, was_writing = self._writes_begun, self._is_writing
        found = await self._api("GET", "summaries", after=self._revision)
        if was_writing or begun != self._writes_begun:
            return []
        self._revision = found["revision"]
        changed = [self._note(Summary(**each)) for each in found["summaries"]]
        for summary in changed:
            if summary.deleted < 0:
                await self._erase_here(summary.id)
        return changed

    async def summary(self, thread_id: str) -> Summary | None:
        if await self._is_kept_here(thread_id):
            return await self._local.summary(thread_id)
        found = await self._api("GET", "summary", thread=thread_id)
        return self._note(Summary(**found)) if found else None

    async def put_summary(self, summary: Summary) -> None:
        self._writes_begun += 1
        self._edits_under_way += 1
        try:
            if await self._is_kept_here(summary.id):
                return await self._local.put_summary(summary)
            known = self._known.get(summary.id)
            changed = [n for n in EDITABLE if getattr(known, n, None) != getattr(summary, n)]
            await self._api("PUT", "summary", {"summary": summary, "changed": changed})
            self._note(summary)
        finally:
            self._edits_under_way -= 1

    async def read(self, thread_id: str, after: int = 0) -> list[Record]:
        if await self._is_kept_here(thread_id):
            return await self._local.read(thread_id, after)
        self.outbox.forget_conflict(thread_id)
        texts = await self._api("GET", "records", thread=thread_id, after=after)
        return [Record.parse(await self._attachments.put_back(thread_id, each)) for each in texts]

    def append(self, summary: Summary, record: Record, words: str) -> Awaitable[None]:
        if summary.id in self._kept_here:
            return self._local.append(summary, record, words)
        self._writes_begun += 1
        self._known.setdefault(summary.id, summary)
        opened = self._page.threads.open.get(summary.id) if self._page.threads else None
        write = write_of(summary, [str(record)], words, opened.thread if opened else None)
        self._attachments.take_out(summary.id, write)
        return self.outbox.send(write, record.number)

    async def search(self, terms: Set[str]) -> dict[str, set[str]]:
        found = await self._api("POST", "search", {"terms": [*terms]})
        here = await self._local.search(terms) if self._kept_here else {}
        return {name: set(hits) for name, hits in found.items()} | here

    async def erase(self, thread_id: str) -> None:
        await self._erase_here(thread_id)
        if not await self._is_kept_here(thread_id):
            await self._api("DELETE", "records", thread=thread_id)

    @property
    def _is_writing(self) -> bool:
        return bool(self._edits_under_way or self.outbox.is_busy)

    def _note(self, summary: Summary) -> Summary:
        self._known[summary.id] = summary
        return summary

    async def _erase_here(self, thread_id: str) -> None:
        self._attachments.forget(thread_id)
        with suppress(StorageFailed):
            await self._local.erase(thread_id)

    async def _upload_all(self, summaries: list[Summary]) -> None:
        with suppress(StorageFailed):
            for summary in summaries:
                await self._is_kept_here(summary.id)

    async def _is_kept_here(self, thread_id: str) -> bool:
        """First sends all that this browser holds of it. Raises StorageFailed."""
        await self.outbox.flush()
        with suppress(StorageFailed):
            if (here := await self._local.summary(thread_id)) and thread_id not in self._uploads:
                work = upload(here, self._local, self._api, self._attachments)
                self._uploads[thread_id] = asyncio.ensure_future(work)
        if thread_id in self._uploads and not await asyncio.shield(self._uploads[thread_id]):
            self._kept_here.add(thread_id)
        return thread_id in self._kept_here
