"""Erases a deleted conversation once Undo has expired: in the store, then at its desk."""

from collections.abc import Callable
from contextlib import suppress

from booth.browser.net.network import BACKOFF
from booth.browser.net.requests import RequestFailed
from booth.browser.platform.bridge import later, now, spawn
from booth.browser.session.agents import Agents
from booth.browser.session.services import Services
from booth.storage.index import UNDO_SECONDS
from booth.storage.store import ERASED, ERASED_HERE, StorageFailed, Summary

FINAL_REFUSALS = ("404", "405", "410", "501")  # the session is gone, or this desk cannot delete


class Eraser:
    def __init__(
        self, services: Services, agents: Agents, on_erased: Callable[[str], None]
    ) -> None:
        self._services, self._agents, self._on_erased = services, agents, on_erased

    def schedule(self, summary: Summary, is_inherited: bool = False) -> None:
        """Does what is left of its deletion, if any. `is_inherited` if another page began it."""
        if summary.deleted > 0:
            wait = summary.deleted + UNDO_SECONDS + 1 - now()
            later(max(wait, 0), lambda: spawn(self._erase(summary, is_inherited)))
        elif summary.deleted == ERASED_HERE and summary.session:
            spawn(self._erase_at_desk(summary))

    async def _erase(self, deleted: Summary, is_inherited: bool) -> None:
        services = self._services
        with suppress(StorageFailed):  # a tab that wakes may not have heard of an Undo yet
            if is_inherited and (stored := await services.store.summary(deleted.id)):
                services.index.note(stored)
        summary = services.index.summaries[deleted.id]
        if summary.deleted != deleted.deleted:
            return  # undone
        summary = summary._replace(title="", deleted=ERASED_HERE if summary.session else ERASED)
        services.index.note(summary)
        with suppress(StorageFailed):
            await services.store.erase(summary.id)  # first: a full store refuses a write that adds
            await services.put_summary(summary)
        self._on_erased(summary.id)
        self.schedule(summary)

    async def _erase_at_desk(self, summary: Summary) -> None:
        """Tries until the desk has answered. If this page gives up, the next one tries again."""
        client = self._agents.client_for(summary.line, summary.agent, summary.agent_id)
        if not client or not (desk := self._agents.desk(client)):
            return
        failures = 0
        while failures < len(BACKOFF):
            try:
                await desk.delete(client, summary.session)
            except RequestFailed as failure:
                if failure.problem.code not in FINAL_REFUSALS:
                    failures = await self._services.network.pause(failures)
                    continue
            await self._services.put_summary(summary._replace(deleted=ERASED))
            return
