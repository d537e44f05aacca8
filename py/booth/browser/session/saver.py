"""When a conversation is saved, how it is listed, and what is said if saving fails."""

import asyncio
from functools import partial
from time import monotonic
from typing import Protocol

from booth.browser.net.requests import Client
from booth.browser.platform.bridge import later, now
from booth.browser.session.agents import with_agent
from booth.browser.session.services import Services
from booth.chat import actions
from booth.chat.actions import Action
from booth.chat.plain_text import title_of
from booth.chat.thread import Thread
from booth.storage.journal import Journal
from booth.storage.store import Conflict, Erased, RecordsMissing, StorageFailed, Summary, status_of
from booth.storage.unsaved import Unsaved

SAVE_EVERY = 0.5  # seconds, while a run streams


class Saved(Protocol):
    thread: Thread
    client: Client
    journal: Journal

    def save(self) -> None: ...

    def start_over(self) -> None: ...


class Saver:
    def __init__(self, conversation: Saved, services: Services) -> None:
        self._conversation, self._services = conversation, services
        self._journal = conversation.journal
        self._tickets: list[str] = []
        self._writing: asyncio.Future[None] | None = None
        self._timer: asyncio.TimerHandle | None = None
        self._saved_at = 0.0
        self.unsaved = Unsaved()  # filled only for a store that other devices share
        self._on_their_way = 0  # of those

    def add(self, action: Action, before: Thread) -> None:
        if self._services.is_shared:
            self.unsaved.add(action, before)
        self._journal.add(action)
        if not isinstance(action, actions.Received) or not self._conversation.thread.streaming:
            self._update_summary(is_launch=isinstance(action, actions.Launched))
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
        thread = self._conversation.thread
        summary = self._services.index.summaries.get(thread.id)
        fresh = len(self.unsaved) - self._on_their_way
        is_logged = thread.run and thread.run.resumable and not thread.executing
        if self._services.is_shared and is_logged and not fresh:
            return  # the gateway has it all, and every device that watches would write the same
        if summary and summary.deleted >= 0 and (writing := self._journal.save(thread, summary)):
            self._writing, tickets, self._tickets = writing, self._tickets, []
            self._on_their_way += fresh
            writing.add_done_callback(partial(self._on_saved, tickets, fresh))

    async def saved(self) -> None:
        """Until all is stored, or has failed twice: the second try writes the thread whole."""
        await self.written()
        for _ in range(2):
            self.save()
            await self.written()

    async def written(self) -> None:
        while self._writing and not self._writing.done():
            await asyncio.wait([self._writing])
        await asyncio.sleep(0)  # its callbacks run first

    def _on_saved(self, tickets: list[str], count: int, writing: asyncio.Future[None]) -> None:
        services, error = self._services, writing.exception()
        summary = services.index.summaries[self._conversation.thread.id]
        self._on_their_way -= count
        if not isinstance(error, StorageFailed):
            self.unsaved.drop_first(count)
            services.tabs.tell("saved", summary.id, summary=summary, tickets=tickets)
            services.on_storage(None)
            if not self._journal.has_actions:
                services.index.changed()  # there are new words to search
        elif isinstance(error, Conflict) and services.is_shared:
            would_be_lost = isinstance(error, Erased) and self.unsaved.has_deliberate
            if self.unsaved.can_be_redone and not would_be_lost:
                self._conversation.start_over()
        elif not self._journal.has_diverged:
            self.unsaved.has_failed = True
            self._tickets += tickets
            if not isinstance(error, RecordsMissing):  # a checkpoint mends that
                services.on_storage(error)

    def _update_summary(self, is_launch: bool) -> None:
        thread, agent = self._conversation.thread, self._conversation.client.endpoint
        summary = self._services.index.find(thread.id)
        if is_launch or not summary:
            summary = summary or Summary(thread.id, agent.line, "", 0)
            summary = with_agent(summary, agent)._replace(updated=now())
        self._services.index.note(
            summary._replace(
                title=summary.title or title_of(thread),
                status=status_of(thread),
                session=thread.session_id if agent.desk else "",
            )
        )
