"""An agent's conversations: opening, closing, deleting, importing, and following other tabs."""

import json
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, get_args
from urllib.parse import quote

from pydantic import TypeAdapter

from booth.browser.agents import Endpoint
from booth.browser.bridge import later, new_id, now, spawn
from booth.browser.conversation import Conversation
from booth.browser.database import Database, StorageFailed
from booth.browser.library import UNDO_SECONDS, Library, Summary, summary_from
from booth.browser.requests import Client, RequestFailed
from booth.browser.services import Services
from booth.browser.tabs import Tabs
from booth.chat import actions
from booth.chat.archive import Unreadable
from booth.chat.problems import Problem
from booth.chat.reducer import update
from booth.chat.thread import Thread
from booth.wire.simple import Session, SessionSummary
from booth.wire.tolerance import JsonObject
from booth.wire.translate import session_messages

if TYPE_CHECKING:
    from booth.browser.page import Page

COPIED = Problem("Another tab changed this conversation too, so this version was kept as a copy.")

_SESSION = TypeAdapter(Session)
_SESSIONS = TypeAdapter(list[SessionSummary])
_ACTIONS = {kind.__name__: kind for kind in get_args(actions.Action)}


class Threads:
    def __init__(self, endpoint: Endpoint, page: "Page") -> None:
        self.endpoint, self._page = endpoint, page
        self.open: dict[str, Conversation] = {}
        self.database, tabs = Database(endpoint.home), Tabs(endpoint.home)
        self.library = Library(self.database, tabs, page.repaint)
        tabs.on_news |= {"saved": self._on_saved_elsewhere, "act": self._on_forwarded}
        self._services = Services(
            self.database,
            self.library,
            tabs,
            page.network,
            page.extension,
            on_change=self._on_change,
            on_conflict=self._keep_as_copy,
            complain=page.complain,
            warn=page.warn,
        )

    def client(self, line: str = "chat") -> Client:
        return Client(self.endpoint.on_line(line), self._page.extension.headers)

    def create(self, line: str, thread: Thread | None = None) -> Conversation:
        thread = thread or Thread(new_id())
        self.open[thread.id] = Conversation(thread, self.client(line), self._services)
        return self.open[thread.id]

    async def load(self, thread_id: str, line: str) -> Conversation:
        """Raises Unreadable, StorageFailed or RequestFailed, and then has changed nothing."""
        if held := self.open.get(thread_id):
            return held
        conversation = Conversation(Thread(thread_id), self.client(line), self._services)
        try:
            await conversation.read()
        except StorageFailed:
            if not self.endpoint.desk:
                raise
        summary = self.library.find(thread_id)
        if summary and summary.deleted:
            raise Unreadable("it was deleted")
        if not conversation.journal.is_empty:
            spawn(self._merge_session_quietly(conversation))
        elif not self.endpoint.desk or not await self._merge_session(conversation, thread_id):
            raise Unreadable("it is not in this browser")
        conversation = self.open.setdefault(thread_id, conversation)
        conversation.resume()
        return conversation

    async def take_stock(self) -> None:
        """Lists what is stored, joins the runs that were left going, and finishes deletions."""
        with suppress(StorageFailed):
            await self.library.load()
        for summary in list(self.library.summaries.values()):
            if summary.status == "running" and not summary.deleted:
                with suppress(Unreadable, StorageFailed, RequestFailed):
                    await self.load(summary.id, summary.line)
        await self._erase_overdue()

    async def list_sessions(self, line: str) -> None:
        """Raises RequestFailed."""
        sessions = await self.client(line).ask(_SESSIONS, f"{line}/sessions")
        t = self._page.scene.t
        summaries = [
            Summary(
                each["sessionId"],
                line,
                each.get("title") or t("Session {name}", name=each["sessionId"][:13]),
                _seconds(each["updatedAt"]),
                session=each["sessionId"],
            )
            for each in sessions
        ]
        self.library.note_remote(line, summaries)

    def bring_in(self, thread: Thread, title: str, line: str) -> Conversation:
        """Under a new id, so that nothing is overwritten."""
        thread = update(thread, actions.Stopped()).thread._replace(
            id=new_id(), session_id="", run=None
        )
        self.library.note(Summary(thread.id, line, title, now()))
        conversation = self.create(line, thread)
        conversation.adopt()
        return conversation

    async def delete(self, summary: Summary) -> None:
        if (conversation := self.open.get(summary.id)) and conversation.thread.busy:
            conversation.act(actions.Stopped())
        later(UNDO_SECONDS + 1, lambda: spawn(self._erase_overdue()))
        await self.library.store(
            self.library.summaries.get(summary.id, summary)._replace(deleted=now())
        )

    def close_idle(self) -> None:
        for name, conversation in list(self.open.items()):
            if conversation is not self._page.current and conversation.can_be_closed:
                del self.open[name]

    async def _erase_overdue(self) -> None:
        for summary in self.library.overdue():
            self.open.pop(summary.id, None)
            with suppress(StorageFailed, RequestFailed):  # not every desk can delete
                await self.library.erase(summary)
                if summary.session:
                    url = f"{self.endpoint.desk}{_session_path(summary.line, summary.session)}"
                    await self.client().send("DELETE", url)

    async def _merge_session(self, conversation: Conversation, session_id: str) -> bool:
        client = conversation.client
        session = await client.ask(_SESSION, _session_path(client.endpoint.line, session_id))
        loaded = actions.SessionLoaded(session_id, session_messages(session))
        is_news = update(conversation.thread, loaded).thread is not conversation.thread
        if is_news:
            conversation.act(loaded)
        return is_news

    async def _merge_session_quietly(self, conversation: Conversation) -> None:
        if self.endpoint.desk and (session_id := conversation.thread.session_id):
            with suppress(RequestFailed):  # the page's own record is there to read
                await self._merge_session(conversation, session_id)

    def _on_change(self, conversation: Conversation) -> None:
        if conversation is self._page.current:
            self._page.on_thread_change()
        else:
            later(0, self.close_idle)

    def _keep_as_copy(self, conversation: Conversation) -> None:
        if self.open.pop(conversation.thread.id, None) is not conversation:
            return
        summary = self.library.summaries[conversation.thread.id]
        conversation.abandon()
        copy = self.bring_in(conversation.thread, summary.title, summary.line)
        self._page.complain(COPIED)
        if conversation is self._page.current:
            self._page.show(copy)

    def _on_saved_elsewhere(self, news: JsonObject) -> None:
        self.library.note(summary := summary_from(news["summary"]))
        if not (conversation := self.open.get(summary.id)):
            return
        if summary.deleted and conversation.thread.busy:
            conversation.act(actions.Stopped())
        if summary.deleted and conversation is self._page.current:
            self._page.show(self.create(summary.line))
        elif not summary.deleted:
            spawn(self._follow(conversation))

    async def _follow(self, conversation: Conversation) -> None:
        with suppress(StorageFailed, Unreadable):  # said aloud when the person next writes
            await conversation.read()
            conversation.resume()

    def _on_forwarded(self, news: JsonObject) -> None:
        if conversation := self.open.get(news["id"]):
            forwarded = [_ACTIONS[name](*fields) for name, *fields in json.loads(news["actions"])]
            conversation.take_forwarded(forwarded)


def _session_path(line: str, session_id: str) -> str:
    return f"{line}/sessions/{quote(session_id, safe='')}"


def _seconds(moment: str | float) -> float:
    if not isinstance(moment, str):
        return moment / 1000 if moment > 1e11 else moment
    try:
        return datetime.fromisoformat(moment).timestamp()
    except ValueError:
        return 0
