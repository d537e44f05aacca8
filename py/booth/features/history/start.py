"""Puts the server's store in the browser's place, and follows the user's other devices."""

import asyncio
from contextlib import suppress

from booth.browser.net.agents import option
from booth.browser.platform import bundles
from booth.browser.platform.bridge import is_hidden, spawn
from booth.browser.shell.navigation import OPENING_ERRORS
from booth.browser.shell.page import FEATURES, Page
from booth.browser.store.local_store import LocalStore
from booth.features.history import feedback, sharing
from booth.features.history.store import ServerStore
from booth.storage.store import StorageFailed

POLL_SECONDS = 5


async def start(page: Page) -> None:
    def open_store(local: LocalStore) -> ServerStore:
        """Not called for an agent that only a link names: its conversations stay in the browser."""
        store = ServerStore(page, local)
        FEATURES.panels[sharing.PANEL] = sharing.SHARE
        FEATURES.message_actions.append(feedback.buttons)
        FEATURES.before_paint.append(lambda _: page.part(feedback.Feedback).follow())
        FEATURES.before_paint.append(lambda _: page.part(sharing.Links).follow())
        FEATURES.on_access.append(_Follower(page, store).start)
        return store

    page.open_server_store = open_store
    with suppress(OSError):
        await bundles.load_styles("history.css")


class _Follower:
    def __init__(self, page: Page, store: ServerStore) -> None:
        self._page, self._store = page, store
        self._task: asyncio.Task[None] | None = None

    def start(self, _: Page) -> None:
        self._task = self._task or spawn(self._follow())

    async def _follow(self) -> None:
        page, store = self._page, self._store
        assert page.threads
        if option(sharing.OPTION) and not page.shell.route.thread:
            await sharing.show_shared(page)
        while True:
            await self._send_refused()
            await page.network.wait(POLL_SECONDS)
            with suppress(StorageFailed):
                for summary in () if is_hidden() else await store.changes():
                    page.threads.on_changed_elsewhere(summary)

    async def _send_refused(self) -> None:
        page, refused = self._page, self._store.outbox.refused
        assert page.threads
        while refused:
            thread_id, action = refused.pop(0)
            try:
                (await page.threads.load(thread_id, page.line)).act_unless_done(action)
            except OPENING_ERRORS:
                page.composer.give_back(action.message)
