"""Keeps the sidebar's list, and the results of its search, in step with the stored threads."""

import asyncio
from math import ceil

import js

from booth.browser.platform.bridge import spawn
from booth.browser.shell.page import Page
from booth.shell.state import Listed

SEARCH_AGAIN_AFTER = 0.3  # seconds, since threads change in bursts


class ThreadList:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._is_search_due = False

    def refresh(self) -> None:
        """Before a paint, so that a hundred changes cost one sort."""
        page = self._page
        if not page.is_list_stale or not page.threads:
            return
        page.is_list_stale, midnight = False, js.Date.new().setHours(0, 0, 0, 0) / 1000
        threads = tuple(
            Listed(
                each.id,
                each.title,
                each.line,
                max(ceil((midnight - each.updated) / 86400), 0),
                each.status,
                page.name_of(page.threads.agent_of(each)) if len(page.threads.agents) > 1 else "",
            )
            for each in page.threads.index.listed(page.line)
        )
        page.shell = page.shell._replace(threads=threads)
        if page.shell.query and not self._is_search_due:
            self._is_search_due = True
            spawn(self._search_again())

    async def search(self) -> None:
        page = self._page
        if page.threads and (query := page.shell.query):
            found = await page.threads.index.search(query)
            page.update(page.shell.with_found(query, found))

    async def _search_again(self) -> None:
        await asyncio.sleep(SEARCH_AGAIN_AFTER)
        self._is_search_due = False
        await self.search()
