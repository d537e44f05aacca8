"""Drives one thread: takes actions to the reducer, in turn with the other tabs."""

import asyncio
from collections.abc import Iterable

import js

from booth.browser.net.requests import Client
from booth.browser.platform.bridge import later, new_id, now, spawn
from booth.browser.session.effect_runner import EffectRunner
from booth.browser.session.saver import Saver
from booth.browser.session.services import Services
from booth.chat import actions
from booth.chat.actions import Action
from booth.chat.problems import Problem
from booth.chat.reducer import update
from booth.chat.thread import Thread
from booth.storage import archive
from booth.storage.journal import Journal
from booth.storage.store import StorageFailed
from booth.storage.unsent import without_unsent_answers

AFTER_PAINT = 0.08  # seconds; the end of an answer is shown first, and saved second
OTHER_DEVICE_SECONDS = 30  # that one may be silent while it runs a page tool or a direct run
NOT_APPLIED = Problem(
    "Another device changed this conversation first, so your last action was not applied."
)


class Conversation:
    """Only the tab that holds a thread's lock changes it. The others play what it saves.

    What the person does in another tab waits there under a ticket, and is sent to the holder. It
    is forgotten when the holder has saved it, and carried out at home if the holder goes first.

    A server's store has no lock. A page whose write is refused reads the thread again, and then
    does again what the person did.
    """

    def __init__(self, thread: Thread, client: Client, services: Services, is_new: bool) -> None:
        self.thread, self.client = thread, client
        self.journal = Journal(thread.id, services.store)
        self._services = services
        self._is_driving = is_new  # no other tab knows of it yet
        self._can_rejoin = False  # the last run was a gateway's, so any tab can read it
        self._driver: asyncio.Task[None] | None = None
        self._waiting: dict[str, Action] = {}  # by ticket
        self._taken: set[str] = set()  # tickets that have been carried out, here or elsewhere
        self._reading = asyncio.Lock()
        self._news = asyncio.Event()
        self._effects = EffectRunner(self, services)
        self._saver = Saver(self, services)

    @property
    def inbox(self) -> list[Action]:
        return [*self._waiting.values()]

    @property
    def can_be_closed(self) -> bool:
        return not self._driver and not self.journal.is_behind

    @property
    def is_driving(self) -> bool:
        return self._is_driving

    @property
    def is_stored(self) -> bool:
        return not self.journal.is_empty or self.thread.id in self._services.index.summaries

    def act(self, action: Action) -> None:
        """For what the person does."""
        if self._is_driving:
            self.dispatch(action)
        else:
            self._waiting[new_id()] = action
            self._forward()
            self._services.on_change(self.thread.id)
        self.take_over()

    def act_unless_done(self, action: Action) -> None:
        if not self._has_had(action):
            self.act(action)

    def launch(self) -> None:
        """Starts the run that is due, if one is."""
        offer = self._services.tools.offer(self.thread)
        offer["gateway"] = self.client.endpoint.is_gateway
        offer["agent"] = self.client.endpoint.id or self.client.endpoint.home
        offer["desk"] = bool(self.client.endpoint.desk)
        if self.client.endpoint.model or self.client.endpoint.switchable:
            offer["model"] = self.client.endpoint.model or self.client.endpoint.name
        if not self.client.endpoint.dialect.can_use_page_tools:
            offer["tools"] = []
        self.act(actions.Launched(new_id(), now(), offer))

    def dispatch(self, action: Action) -> None:
        before = self.thread
        self.thread, asked = update(before, action)
        if self.thread.run:
            self._can_rejoin = self.thread.run.resumable
        self._saver.add(action, before)
        for effect in asked:
            self._effects.perform(effect)
        if isinstance(action, actions.Stopped):
            self._effects.cancel_all()
        self._services.on_change(self.thread.id)
        if not self.thread.unfinished:
            self._news.set()

    def take_forwarded(self, forwarded: dict[str, Action]) -> None:
        for ticket, action in forwarded.items() if self._is_driving else ():
            if ticket not in self._taken and not self._has_had(action):
                self.dispatch(action)
            self._taken.add(ticket)
            self._saver.acknowledge(ticket)

    def note_taken(self, tickets: Iterable[str]) -> None:
        self._taken.update(tickets)

    async def read(self) -> None:
        """Catches up with storage. Raises StorageFailed or Unreadable."""
        async with self._reading:
            if not self._is_driving:
                saved = set(self._taken)  # no later ones: this read may not hold them
                self.thread = await self.journal.catch_up(self.thread)
                self._waiting = {t: each for t, each in self._waiting.items() if t not in saved}
                self._forward()
        self._services.on_change(self.thread.id)

    def resume(self) -> None:
        """Takes up unfinished work: at once if its tab is gone, or else when that tab lets go."""
        journal, thread = self.journal, self.thread
        if self._services.is_shared and (
            thread.executing or (thread.run and not thread.run.resumable)
        ):
            later(OTHER_DEVICE_SECONDS, lambda: self.take_over() if self.thread is thread else None)
        elif (
            self.thread.unfinished
            or journal.is_behind
            or journal.has_actions
            or journal.is_format_1
        ):
            self.take_over()

    def adopt(self) -> None:
        """Stores a thread that came from elsewhere, whole."""
        self.journal.is_behind = True
        self.take_over()

    def save(self) -> None:
        if self._is_driving:
            self._saver.save()

    async def saved(self) -> None:
        await self._saver.saved()

    async def at_rest(self) -> None:
        if self._driver:
            await asyncio.wait([self._driver])

    def take_over(self) -> None:
        self._driver = self._driver or spawn(self._drive())

    def start_over(self) -> None:
        """Another writer has gone on. Stops driving, and then reads the thread from its start."""
        if self._is_driving:
            self._is_driving = False
            self._effects.cancel_all()
            self._news.set()

    def _forward(self) -> None:
        if self._waiting and self.thread.unfinished and not self._services.is_shared:
            written = archive.write_actions(self.inbox)
            self._services.tabs.tell("act", self.thread.id, tickets=[*self._waiting], acts=written)

    def _has_had(self, action: Action) -> bool:
        """A tab can close between saving a forwarded message and saying so."""
        if not isinstance(action, actions.Sent | actions.Edited):
            return False
        name, thread = action.message["id"], self.thread
        return name in thread.states or any(each["id"] == name for each in thread.queued)

    async def _drive(self) -> None:
        is_in_use = self.thread.unfinished and not self._is_driving
        holding = self._services.tabs.holding(
            self.thread.id, is_in_use, self._needs_lock, self._on_lock_lost
        )
        try:
            async with holding:
                if not self._is_driving:
                    await self._begin_driving()
                await self._until_at_rest()
            if not self._is_driving:
                await self._read_again()
        finally:
            was_driving, self._is_driving, self._driver = self._is_driving, False, None
        if self.journal.has_diverged:
            self._services.on_conflict(self.thread.id)
        elif self._waiting:
            self.take_over()
        elif self.thread.unfinished and not was_driving:
            self.resume()
        self._services.on_change(self.thread.id)

    def _needs_lock(self) -> bool:
        """Only the holder can read a direct run, so it keeps that until the person acts here."""
        run = self.thread.run
        return bool(self._waiting or ((not run or run.resumable) and not js.document.hidden))

    def _on_lock_lost(self) -> None:
        """This tab was suspended, and another went on. The rest of a direct run exists only here,
        so that goes on too, and becomes a copy.
        """
        if self._can_rejoin:
            self.start_over()

    async def _read_again(self) -> None:
        await self._saver.written()
        async with self._reading:
            self.journal.reset()
            await self._catch_up(Thread(self.thread.id))
            if self.journal.is_behind:  # unread, so what is on screen can only become a copy
                self._saver.unsaved.has_failed = True
                return
            again, has_dropped = self._saver.unsaved.take_for(self.thread)
            self._waiting = {new_id(): action for action in again} | self._waiting
            if has_dropped:
                self._services.complain(NOT_APPLIED)

    async def _catch_up(self, thread: Thread) -> None:
        try:
            self.thread = await self.journal.catch_up(thread)
        except StorageFailed:
            self.journal.is_behind = True
        except archive.Unreadable:
            self.journal.is_behind = self.journal.has_diverged = True

    async def _begin_driving(self) -> None:
        async with self._reading:
            if not self._services.is_shared:  # a server refuses the write if this page is behind
                await self._catch_up(self.thread)
            self._is_driving = True
        if self.journal.is_format_1:
            self._upgrade()
        if self.thread.unfinished:
            self.dispatch(actions.Restored(now()))
        waiting, self._waiting = self._waiting, {}
        self.take_forwarded(waiting)

    def _upgrade(self) -> None:
        """Format 1 does not say which agent a thread was with, so its unsent answers are dropped.

        A run that a gateway has begun is left to be joined: that sends nothing but its id.
        """
        self.journal.is_format_1 = False
        run = self.thread.run
        if self.client.endpoint.id and not (run and run.cursor):
            if run:
                self.dispatch(actions.Closed(run.id, "reloaded"))
            if not self.thread.unfinished:
                self.thread = without_unsent_answers(self.thread)
        if not self.thread.unfinished:
            self.journal.is_behind = True

    async def _until_at_rest(self) -> None:
        while self._is_driving:
            self._news.clear()
            if self.thread.unfinished:
                await self._news.wait()
                continue
            if not js.document.hidden:  # where a timer may be a minute late
                await asyncio.sleep(AFTER_PAINT)
            if self._is_driving:
                await self.saved()
            if not self._news.is_set() and not self.thread.unfinished:
                return
