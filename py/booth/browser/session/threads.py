"""An agent's conversations: opening, closing, deleting, importing, and following other tabs."""

from contextlib import suppress
from typing import Protocol

from booth.browser.net.agents import Endpoint
from booth.browser.net.network import Network
from booth.browser.net.requests import Client, RequestFailed
from booth.browser.platform.bridge import later, new_id, now, spawn
from booth.browser.session.conversation import Conversation
from booth.browser.session.services import PageTools, Services
from booth.browser.session.stops import Stops
from booth.browser.store.database import Database, StorageFailed
from booth.browser.store.tabs import Tabs
from booth.browser.store.thread_index import UNDO_SECONDS, Summary, ThreadIndex, summary_from
from booth.chat import actions
from booth.chat.problems import Problem
from booth.chat.reducer import update
from booth.chat.thread import Thread
from booth.storage.archive import Unreadable, read_actions
from booth.wire.tolerance import JsonObject

COPIED = Problem("Another tab changed this conversation too, so this version was kept as a copy.")
NOT_SAVED = Problem(
    "This conversation is not being saved: the browser's storage is blocked or broken ({said}).",
    "You can go on. Export it if you want to keep it.",
)
STORAGE_FULL = Problem(
    "This conversation is not being saved: the browser's storage is full.",
    "You can go on. Delete old conversations to make room, or export this one.",
)


class RemoteSessions(Protocol):
    """Conversations that the agent's own server holds. Each method raises RequestFailed."""

    async def listed(self, client: Client) -> list[Summary]: ...

    async def load(self, client: Client, name: str) -> actions.SessionLoaded: ...

    async def delete(self, client: Client, name: str) -> None: ...


class Host(Protocol):
    """What conversations need from the page that shows them."""

    @property
    def network(self) -> Network: ...

    @property
    def tools(self) -> PageTools: ...

    @property
    def remote_sessions(self) -> RemoteSessions | None: ...

    @property
    def current(self) -> Conversation | None: ...

    def on_index_change(self) -> None: ...

    def on_thread_change(self) -> None: ...

    def replace_current(self, conversation: Conversation) -> None: ...

    def complain(self, problem: Problem, key: str = ...) -> None: ...

    def dismiss(self, key: str) -> None: ...

    def warn(self, text: str) -> None: ...


class Threads:
    def __init__(self, endpoint: Endpoint, host: Host) -> None:
        self.endpoint, self._host = endpoint, host
        self._remote = host.remote_sessions
        self.open: dict[str, Conversation] = {}
        self._watched: set[str] = set()  # running in other tabs, and not open here
        self.database, tabs = Database(endpoint.home), Tabs(endpoint.home)
        self.index = ThreadIndex(self.database, tabs, host.on_index_change)
        tabs.on_news |= {"saved": self._on_saved_elsewhere, "act": self._on_forwarded}
        self._services = Services(
            self.database,
            self.index,
            tabs,
            host.network,
            Stops(self.database, host.network, host.complain),
            host.tools,
            on_change=self._on_change,
            on_conflict=self._keep_as_copy,
            on_storage=self.on_storage,
            complain=host.complain,
            warn=host.warn,
        )

    def client(self, line: str = "chat") -> Client:
        return Client(self.endpoint.on_line(line), self._host.tools.headers)

    def create(self, line: str, thread: Thread | None = None) -> Conversation:
        thread = thread or Thread(new_id())
        self.open[thread.id] = Conversation(thread, self.client(line), self._services, is_new=True)
        return self.open[thread.id]

    async def load(self, thread_id: str, line: str) -> Conversation:
        """Raises Unreadable, StorageFailed or RequestFailed, and then has changed nothing."""
        with suppress(StorageFailed):  # the thread's own read will say so
            await self.index.load_one(thread_id)
        summary = self.index.find(thread_id)
        if summary and summary.deleted:
            raise Unreadable("it was deleted")
        if held := self.open.get(thread_id):
            return held
        client = self.client(summary.line if summary else line)
        conversation = Conversation(Thread(thread_id), client, self._services, is_new=False)
        try:
            await conversation.read()
        except StorageFailed:
            if not self._remote:
                raise
        session = None
        if conversation.journal.is_empty:
            session = await self._remote.load(client, thread_id) if self._remote else None
            if not session or not session.messages:
                raise Unreadable("it is not in this browser")
        if (held := self.open.setdefault(thread_id, conversation)) is not conversation:
            return held  # a second load was quicker
        if session:
            conversation.act(session)
            await conversation.at_rest()
        else:
            conversation.resume()
            spawn(self._merge_session(conversation))
        return conversation

    async def load_index(self) -> None:
        """Lists what is stored, and takes up what an earlier page left unfinished."""
        with suppress(StorageFailed):
            await self.index.load()
        await self._services.stops.ask_again(self.client)
        for summary in list(self.index.summaries.values()):
            if summary.deleted > 0:
                self._erase_later(summary)
            await self._join_if_running(summary.id)

    async def list_sessions(self, line: str) -> None:
        """Raises RequestFailed."""
        if self._remote:
            self.index.note_remote(line, await self._remote.listed(self.client(line)))

    def bring_in(self, thread: Thread, title: str, line: str) -> Conversation:
        """Under a new id, so that nothing is overwritten."""
        thread = thread._replace(id=new_id(), session_id="")
        self.index.note(Summary(thread.id, line, title, now()))
        conversation = self.create(line, thread)
        conversation.adopt()
        return conversation

    async def delete(self, summary: Summary) -> None:
        summary = summary._replace(deleted=now())
        self.index.note(summary)
        self._let_go(summary)
        self._erase_later(summary)
        await self.store(self.index.summaries[summary.id])

    async def store(self, summary: Summary) -> None:
        try:
            await self.index.store(summary)
        except StorageFailed as error:
            self.on_storage(error)

    def on_storage(self, error: StorageFailed | None) -> None:
        if error:
            is_full = error.reason == "QuotaExceededError"
            problem = STORAGE_FULL if is_full else NOT_SAVED._replace(said=error.reason)
            self._host.complain(problem, "storage")
        elif not self._unsaved():
            self._host.dismiss("storage")

    def close_idle(self) -> None:
        for name, conversation in list(self.open.items()):
            if conversation is not self._host.current and conversation.can_be_closed:
                del self.open[name]

    def _unsaved(self) -> list[Conversation]:
        return [each for each in self.open.values() if each.journal.is_behind]

    def _let_go(self, deleted: Summary) -> None:
        if not (conversation := self.open.get(deleted.id)):
            return
        if conversation.thread.unfinished:
            conversation.act(actions.Stopped())
        if conversation is self._host.current:
            self._host.replace_current(self.create(deleted.line))

    def _erase_later(self, summary: Summary) -> None:
        wait = summary.deleted + UNDO_SECONDS + 1 - now()
        later(max(wait, 0), lambda: spawn(self._erase(summary)))

    async def _erase(self, summary: Summary) -> None:
        if self.index.summaries[summary.id].deleted != summary.deleted:
            return  # undone
        self.open.pop(summary.id, None)
        with suppress(StorageFailed):
            await self.index.erase(summary)
        for conversation in self._unsaved():  # there may be room now
            conversation.take_over()
        if summary.session and self._remote:
            with suppress(RequestFailed):  # not every desk can delete
                await self._remote.delete(self.client(summary.line), summary.session)

    async def _merge_session(self, conversation: Conversation) -> None:
        if not self._remote:
            return
        await conversation.at_rest()
        if session_id := conversation.thread.session_id:
            with suppress(RequestFailed):  # the page's own record is there to read
                loaded = await self._remote.load(conversation.client, session_id)
                thread = conversation.thread
                is_open = self.open.get(thread.id) is conversation
                if is_open and update(thread, loaded).thread is not thread:
                    conversation.act(loaded)

    async def _join_if_running(self, thread_id: str) -> None:
        summary = self.index.summaries[thread_id]
        if summary.status == "running" and not summary.deleted:
            with suppress(Unreadable, StorageFailed, RequestFailed):
                await self.load(summary.id, summary.line)

    async def _watch(self, thread_id: str) -> None:
        """If the tab that drives it closes, this one goes on."""
        async with self._services.tabs.holding(thread_id, is_in_use=True):
            self._watched.discard(thread_id)
        await self._join_if_running(thread_id)

    def _on_change(self, conversation: Conversation) -> None:
        if conversation is self._host.current:
            self._host.on_thread_change()
        else:
            later(0, self.close_idle)

    def _keep_as_copy(self, conversation: Conversation) -> None:
        if self.open.pop(conversation.thread.id, None) is not conversation:
            return
        summary = self.index.summaries[conversation.thread.id]
        copy = self.bring_in(conversation.thread, summary.title, summary.line)
        self._host.complain(COPIED)
        if conversation is self._host.current:
            self._host.replace_current(copy)

    def _on_saved_elsewhere(self, news: JsonObject) -> None:
        self.index.note(summary := summary_from(news["summary"]))
        if summary.deleted:
            self._let_go(summary)
        if conversation := self.open.get(summary.id):
            conversation.note_taken(news["tickets"])
            spawn(self._follow(conversation))
        elif summary.status == "running" and summary.id not in self._watched:
            self._watched.add(summary.id)
            spawn(self._watch(summary.id))

    async def _follow(self, conversation: Conversation) -> None:
        with suppress(StorageFailed, Unreadable):  # said aloud when the person next writes
            await conversation.read()
            conversation.resume()

    def _on_forwarded(self, news: JsonObject) -> None:
        if conversation := self.open.get(news["id"]):
            forwarded = zip(news["tickets"], read_actions(news["acts"]), strict=True)
            conversation.take_forwarded(dict(forwarded))
