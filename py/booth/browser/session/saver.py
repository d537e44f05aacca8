"""When a conversation is saved, how it is listed, and what is said if saving fails."""

import asyncio
from functools import partial
from time import monotonic
from typing import TYPE_CHECKING

from booth.browser.platform.bridge import later, now
from booth.browser.session.services import Services
from booth.browser.store.database import StorageFailed
from booth.browser.store.thread_index import Summary
from booth.chat import actions
from booth.chat.actions import Action
from booth.chat.plain_text import title_of

if TYPE_CHECKING:
    from booth.browser.session.conversation import Conversation

SAVE_EVERY = 0.5  # seconds, while a run streams


class Saver:
    def __init__(self, conversation: Conversation, services: Services) -> None:
        self._conversation, self._services = conversation, services
        self._journal = conversation.journal
        self._tickets: list[str] = []
        self._writing: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._saved_at = 0.0

    def add(self, action: Action) -> None:
        self._journal.add(action)
        if not isinstance(action, actions.Received) or not self._conversation.thread.streaming:
            self._list(touch=isinstance(action, actions.Launched))
        is_streamed = isinstance(action, actions.Received | actions.Closed | actions.Connected)
        overdue = monotonic() - self._saved_at > 4 * SAVE_EVERY  # a hidden tab's timers are late
        if not is_streamed or overdue:
            later(0, self._conversation.save)
        elif not self._timer:
            self._timer = later(SAVE_EVERY, self._conversation.save)

    def acknowledge(self, ticket: str) -> None:
        """The other tabs hear of it with the next save."""
        self._tickets.append(ticket)

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._saved_at = None, monotonic()
        thread, index = self._conversation.thread, self._services.index
        if not (summary := index.summaries.get(thread.id)) or summary.deleted < 0:
            return
        if writing := self._journal.save(thread, index.note(summary)):
            self._writing, tickets, self._tickets = writing, self._tickets, []
            writing.add_done_callback(partial(self._on_saved, tickets))

    async def saved(self) -> None:
        await self._written()  # if that fails, this save has to make up for it
        self.save()
        await self._written()

    async def _written(self) -> None:
        if self._writing:
            await asyncio.wait([self._writing])

    def _on_saved(self, tickets: list[str], writing: asyncio.Future[None]) -> None:
        services, error = self._services, writing.exception()
        summary = services.index.summaries[self._conversation.thread.id]
        if not isinstance(error, StorageFailed):
            services.tabs.tell("saved", summary.id, summary=summary._asdict(), tickets=tickets)
            services.on_storage(None)
        elif not self._journal.has_diverged:
            self._tickets += tickets
            services.on_storage(error)

    def _list(self, touch: bool) -> None:
        thread, endpoint = self._conversation.thread, self._conversation.client.endpoint
        index = self._services.index
        summary = index.find(thread.id) or Summary(thread.id, endpoint.line, "", now())
        going = thread.executing or (thread.run and thread.run.phase != "ended")
        index.note(
            summary._replace(
                title=summary.title or title_of(thread),
                updated=now() if touch else summary.updated,
                status="running" if going else "waiting" if thread.questions else "idle",
                session=thread.session_id if endpoint.desk else "",
            )
        )
