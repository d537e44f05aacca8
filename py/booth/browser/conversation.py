"""Drives one thread: takes actions to the reducer, carries out its effects, and saves."""

import asyncio
from time import monotonic

from booth.browser.bridge import later, now, spawn
from booth.browser.database import StorageFailed
from booth.browser.journal import Journal
from booth.browser.library import Summary
from booth.browser.performer import Performer
from booth.browser.requests import Client
from booth.browser.services import Services
from booth.chat import actions, archive
from booth.chat.actions import Action
from booth.chat.exports import title_of
from booth.chat.problems import Problem
from booth.chat.reducer import update
from booth.chat.thread import Thread

SAVE_EVERY = 0.5  # seconds, while a run streams
AFTER_PAINT = 0.08  # seconds; the end of an answer is shown first, and saved second

NOT_SAVED = Problem(
    "This conversation is not being saved: the browser's storage is blocked or broken ({said}).",
    "You can go on. Export it if you want to keep it.",
)
STORAGE_FULL = Problem(
    "This conversation is not being saved: the browser's storage is full.",
    "You can go on. Delete old conversations to make room, or export this one.",
)
_FORWARDED = (actions.Sent, actions.Stopped, actions.Answered, actions.Withdrawn)


class Conversation:
    """Only the tab that holds a thread's lock changes it. The others play what it saves."""

    def __init__(self, thread: Thread, client: Client, services: Services) -> None:
        self.thread, self.client = thread, client
        self.journal = Journal(thread.id, services.database)
        self.inbox: list[Action] = []  # what the person did while another tab was driving
        self._services = services
        self._is_driving = False
        self._driver: asyncio.Task[None] | None = None
        self._reading = asyncio.Lock()
        self._news = asyncio.Event()
        self._performer = Performer(self, services)
        self._saving: asyncio.Future[None] | None = None
        self._save_timer: asyncio.TimerHandle | None = None
        self._saved_at = 0.0

    @property
    def can_be_closed(self) -> bool:
        return not self._driver and not self.journal.is_behind

    def act(self, action: Action) -> None:
        """For what the person does."""
        if self.journal.is_empty:  # nobody else knows of this thread yet
            self._is_driving = True
        if self._is_driving:
            self.dispatch(action)
        else:
            self.inbox.append(action)
            self._forward()
            self._services.on_change(self)
        self._take_over()

    def take_forwarded(self, forwarded: list[Action]) -> None:
        if self._is_driving:
            for action in forwarded:
                self._dispatch_once(action)

    async def read(self) -> None:
        """Catches up with storage. Raises StorageFailed or Unreadable."""
        async with self._reading:
            if not self._is_driving:
                self.thread = await self.journal.catch_up(self.thread)
                self._forward()
        self._services.on_change(self)

    def resume(self) -> None:
        """Takes up unfinished work: at once if its tab is gone, or else when that tab lets go."""
        if self.thread.run or self.thread.executing:
            self._take_over()

    def abandon(self) -> None:
        self._performer.cancel_all()
        if self._driver:
            self._driver.cancel()

    def adopt(self) -> None:
        """Stores a thread that came from elsewhere, whole."""
        self.journal.is_behind = self._is_driving = True
        self._list()
        self._take_over()

    def dispatch(self, action: Action) -> None:
        self.thread, asked = update(self.thread, action)
        self.journal.add(action)
        for effect in asked:
            self._performer.perform(effect)
        if isinstance(action, actions.Stopped):
            self._performer.cancel_all()
        if not isinstance(action, actions.Received) or not self.thread.streaming:
            self._list(touch=isinstance(action, actions.Launched))
        self._schedule_save(action)
        self._services.on_change(self)
        self._news.set()

    def _forward(self) -> None:
        if self.thread.busy and (urgent := [a for a in self.inbox if isinstance(a, _FORWARDED)]):
            self._services.tabs.tell("act", self.thread.id, actions=archive.write_actions(urgent))

    def _dispatch_once(self, action: Action) -> None:
        if isinstance(action, actions.Sent):
            name, thread = action.message["id"], self.thread
            if name in thread.states or any(each["id"] == name for each in thread.queued):
                return
        self.dispatch(action)

    def _take_over(self) -> None:
        self._driver = self._driver or spawn(self._drive())

    async def _drive(self) -> None:
        try:
            async with self._services.tabs.holding(self.thread.id):
                if not self._is_driving:
                    await self._begin_driving()
                await self._until_at_rest()
        finally:
            self._is_driving, self._driver = False, None
        self._services.on_change(self)

    async def _begin_driving(self) -> None:
        async with self._reading:
            try:
                self.thread = await self.journal.catch_up(self.thread)
            except (StorageFailed, archive.Unreadable):
                self.journal.is_behind = True  # the next save will say so, or make a copy
            self._is_driving = True
        if self.thread.run or self.thread.executing:
            self.dispatch(actions.Restored(now()))
        inbox, self.inbox = self.inbox, []
        for action in inbox:
            self._dispatch_once(action)

    async def _until_at_rest(self) -> None:
        while True:
            self._news.clear()
            if self.thread.run or self.thread.executing:
                await self._news.wait()
                continue
            await asyncio.sleep(AFTER_PAINT)
            await self.saved()
            if not self._news.is_set():
                return

    def _list(self, touch: bool = False) -> None:
        thread, library = self.thread, self._services.library
        summary = library.find(thread.id) or Summary(
            thread.id, self.client.endpoint.line, "", now()
        )
        going = thread.executing or (thread.run and thread.run.phase != "ended")
        status = "running" if going else "idle"
        library.note(
            summary._replace(
                title=summary.title or title_of(thread),
                updated=now() if touch else summary.updated,
                status="waiting" if thread.questions and not going else status,
                session=thread.session_id if self.client.endpoint.desk else "",
            )
        )

    def _schedule_save(self, action: Action) -> None:
        is_streamed = isinstance(action, actions.Received | actions.Closed | actions.Connected)
        overdue = monotonic() - self._saved_at > 4 * SAVE_EVERY  # a hidden tab's timers are late
        if not is_streamed or overdue:
            later(0, self.save)
        elif not self._save_timer:
            self._save_timer = later(SAVE_EVERY, self.save)

    def save(self) -> None:
        if self._save_timer:
            self._save_timer.cancel()
        self._save_timer, self._saved_at = None, monotonic()
        library = self._services.library
        if not self._is_driving or not (summary := library.summaries.get(self.thread.id)):
            return
        if writing := self.journal.save(self.thread, library.note(summary)):
            self._saving = writing
            writing.add_done_callback(self._on_saved)

    async def saved(self) -> None:
        self.save()
        if self._saving:
            await asyncio.wait([self._saving])

    def _on_saved(self, writing: asyncio.Future[None]) -> None:
        services, error = self._services, writing.exception()
        if not isinstance(error, StorageFailed):
            summary = services.library.summaries[self.thread.id]
            services.tabs.tell("saved", summary.id, summary=summary._asdict())
            return
        self.journal.is_behind = True
        if error.reason == "ConstraintError":
            services.on_conflict(self)
        elif error.reason == "QuotaExceededError":
            services.complain(STORAGE_FULL)
        else:
            services.complain(NOT_SAVED._replace(said=error.reason))
