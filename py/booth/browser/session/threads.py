"""A user's conversations: opening, closing, moving, importing, and following other tabs."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

import js

from booth.browser.net.agents import Endpoint
from booth.browser.net.requests import Client, RequestFailed
from booth.browser.platform.bridge import later, new_id, now, spawn
from booth.browser.session.adoption import Unowned
from booth.browser.session.agents import Agents, with_agent
from booth.browser.session.conversation import Conversation
from booth.browser.session.deletion import Eraser
from booth.browser.session.host import Host
from booth.browser.session.owner import watch_owner
from booth.browser.session.services import Services
from booth.browser.session.stops import Stops
from booth.browser.store.drafts import Drafts
from booth.browser.store.local_store import LocalStore
from booth.browser.store.tabs import Tabs
from booth.chat import actions
from booth.chat.plain_text import MAX_TITLE
from booth.chat.problems import Problem
from booth.chat.reducer import update
from booth.chat.thread import Thread
from booth.storage.archive import Unreadable, read_actions
from booth.storage.index import ThreadIndex
from booth.storage.store import ServerFailed, StorageFailed, Summary, status_of
from booth.wire.tolerance import JsonObject

UNKNOWN_AGENT = Problem(
    "This conversation was saved by an earlier Booth, which did not record its agent.",
    "Your answer goes to this page's agent. Check that it is the one that asked.",
)
COPIED = Problem("Another tab changed this conversation too, so this version was kept as a copy.")
COPIED_FROM_DEVICE = Problem(
    "Another device changed this conversation too, so this version was kept as a copy."
)
NOT_ON_SERVER = "This was not saved on the server. {said}"
NOT_SAVED = Problem(
    "This conversation is not being saved: the browser's storage is blocked or broken ({said}).",
    "You can go on. Export it if you want to keep it.",
)
STORAGE_FULL = Problem(
    "This conversation is not being saved: the browser's storage is full.",
    "You can go on. Delete old conversations to make room, or export this one.",
)


class Threads:
    def __init__(self, endpoint: Endpoint, host: Host, agents: Sequence[Endpoint] = ()) -> None:
        """`agents` are the site's. If `endpoint` is not one of them, it has a list to itself."""
        self.endpoint, self._host = endpoint, host
        self.open: dict[str, Conversation] = {}
        self._watched: set[str] = set()  # running in other tabs, and not open here
        self._agents = Agents(endpoint, agents, host.tools.headers, host.remote_sessions)
        self.agents = self._agents.all
        self._store = LocalStore(self._agents.scopes)
        self._unowned = Unowned(self._agents, self._store)
        self.drafts = Drafts(self._store.databases)
        server = None
        if host.open_server_store and endpoint in agents:
            server = host.open_server_store(self._store)
            self._agents.new_client = server.client
        self.index = ThreadIndex(
            server or self._store,
            lambda summary: bool(self._agents.of(summary)),
            host.on_index_change,
        )
        self._tabs = Tabs(self._agents.scopes[0], has_locks=not server)
        self._tabs.on_news |= {"saved": self._on_saved_elsewhere, "act": self._on_forwarded}
        self._services = Services(
            server or self._store,
            self.index,
            self._tabs,
            host.network,
            Stops(self._store.databases, host.network, host.complain),
            host.tools,
            on_change=self._on_change,
            on_conflict=self._keep_as_copy,
            on_storage=self.on_storage,
            complain=host.complain,
            warn=host.warn,
            is_shared=bool(server),
        )
        self._eraser = Eraser(self._services, self._agents, self._on_erased)
        watch_owner(endpoint.owner)

    def agent_of(self, summary: Summary) -> Endpoint:
        """For a listed conversation. Raises Unreadable for any other."""
        if not (agent := self._agents.of(summary)):
            raise Unreadable("it is with another agent")
        return agent

    def client(self, line: str = "chat", agent: Endpoint | None = None) -> Client:
        return self._agents.client(line, agent or self.endpoint)

    def create(self, line: str, agent: Endpoint | None = None) -> Conversation:
        return self._add(Thread(new_id()), self.client(line, agent))

    def _add(self, thread: Thread, client: Client) -> Conversation:
        self.open[thread.id] = Conversation(thread, client, self._services, is_new=True)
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
        client = self.client(summary.line, self.agent_of(summary)) if summary else self.client(line)
        conversation = Conversation(Thread(thread_id), client, self._services, is_new=False)
        desk, session = self._agents.desk(client), None
        try:
            await conversation.read()
        except StorageFailed:
            if not desk:
                raise
        if conversation.journal.is_empty:
            session = await desk.load(client, thread_id) if desk else None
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

    def warn_if_agent_is_unknown(self, conversation: Conversation) -> None:
        """Before the person answers a question that another agent may have asked."""
        summary, thread = self.index.find(conversation.thread.id), conversation.thread
        if summary and summary.agent_id != conversation.client.endpoint.id and thread.questions:
            self._host.complain(UNKNOWN_AGENT)

    async def load_index(self) -> None:
        """Lists what is stored, and takes up what an earlier page left unfinished."""
        with suppress(StorageFailed):
            await self.index.load()
        await self._services.stops.ask_again(self._agents.client_for)
        for summary in list(self.index.summaries.values()):
            self._eraser.schedule(summary, is_inherited=True)
            await self._join_if_running(summary.id)

    async def list_sessions(self, line: str, agent: Endpoint | None = None) -> None:
        """Raises RequestFailed."""
        client = self.client(line, agent)
        if desk := self._agents.desk(client):
            listed = [with_agent(each, client.endpoint) for each in await desk.listed(client)]
            self.index.note_remote(client.endpoint.url, listed)

    async def unowned(self) -> list[Summary]:
        """For a signed-in user: what this browser stored with nobody signed in, newest first."""
        return await self._unowned.listed()

    async def adopt(self, summaries: Iterable[Summary]) -> None:
        """Makes conversations from `unowned` this user's. One that fails stays where it is."""
        for summary in summaries:
            try:
                if adopted := await self._unowned.adopt(summary, self._copy):
                    await self.store(adopted)
            except StorageFailed as error:
                self.on_storage(error)
            except Unreadable:
                continue

    def _copy(self, thread: Thread, original: Summary) -> Conversation:
        return self.add_copy(thread, original.title, original.line, self._agents.of(original))

    def can_move(self, conversation: Conversation, agent: Endpoint) -> bool:
        is_at_rest = not (conversation.thread.busy or conversation.thread.questions)
        is_switchable = conversation.client.endpoint.switchable and agent.switchable
        return is_at_rest and is_switchable and agent in self.agents

    async def move(self, conversation: Conversation, agent: Endpoint) -> None:
        """The next run goes to `agent`. Does nothing unless `can_move`."""
        if self.can_move(conversation, agent):
            conversation.client = self.client(conversation.client.endpoint.line, agent)
            self._on_change(conversation.thread.id)
            if summary := self.index.summaries.get(conversation.thread.id):
                await self.store(with_agent(summary, agent))

    def add_copy(
        self, thread: Thread, title: str, line: str, agent: Endpoint | None = None
    ) -> Conversation:
        """Under a new id, so that nothing is overwritten."""
        thread = thread._replace(id=new_id(), session_id="")
        summary = Summary(thread.id, line, title, now(), status_of(thread))
        self.index.note(with_agent(summary, agent or self.endpoint))
        conversation = self._add(thread, self.client(line, agent))
        conversation.adopt()
        return conversation

    async def rename(self, thread_id: str, title: str) -> None:
        if title.strip() and (summary := self.index.find(thread_id)):
            await self.store(summary._replace(title=title.strip()[:MAX_TITLE]))

    async def delete(self, summary: Summary) -> None:
        """It can be undone for UNDO_SECONDS. Then it is erased."""
        summary = summary._replace(deleted=now())
        self.index.note(summary)
        self._close_deleted(summary)
        self._eraser.schedule(summary)
        await self.store(self.index.summaries[summary.id])

    async def undo_delete(self, thread_id: str) -> Summary | None:
        """None if it is too late."""
        if not (summary := self.index.find(thread_id)) or summary.deleted < 0:
            return None
        await self.store(summary._replace(deleted=0))
        return self.index.summaries[thread_id]

    async def store(self, summary: Summary) -> None:
        await self._services.put_summary(summary)

    def on_storage(self, error: StorageFailed | None) -> None:
        if isinstance(error, ServerFailed):
            refused = error.problem._replace(message=NOT_ON_SERVER, said=error.reason)
            self._host.complain(refused, "storage")
        elif error:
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

    def _close_deleted(self, deleted: Summary) -> None:
        if not (conversation := self.open.get(deleted.id)):
            return
        if conversation.thread.unfinished:
            conversation.act(actions.Stopped())
        if conversation is self._host.current:
            self._host.replace_current(self.create(deleted.line, self._agents.of(deleted)))

    def _on_erased(self, thread_id: str) -> None:
        self.open.pop(thread_id, None)
        for conversation in self._unsaved():  # there may be room now
            conversation.take_over()

    async def _merge_session(self, conversation: Conversation) -> None:
        if not (desk := self._agents.desk(conversation.client)):
            return
        await conversation.at_rest()
        if session_id := conversation.thread.session_id:
            with suppress(RequestFailed):  # the page's own record is there to read
                loaded = await desk.load(conversation.client, session_id)
                thread = conversation.thread
                is_open = self.open.get(thread.id) is conversation
                if is_open and update(thread, loaded).thread is not thread:
                    conversation.act(loaded)

    async def _join_if_running(self, thread_id: str) -> None:
        summary = self.index.summaries[thread_id]
        if summary.status == "running" and not summary.deleted:
            with suppress(Unreadable, StorageFailed, RequestFailed):
                thread = (await self.load(summary.id, summary.line)).thread
                # A tab that woke from suspension may have stored an old status.
                self.index.note(self.index.summaries[thread_id]._replace(status=status_of(thread)))

    async def _watch(self, summary: Summary) -> None:
        """If the tab that drives it closes or is suspended, this one goes on."""
        agent = self._agents.of(summary)

        def is_needed() -> bool:
            opened = self.open.get(summary.id)  # since this began, so it is queued behind
            can_rejoin = agent and agent.is_gateway and not js.document.hidden
            return bool(can_rejoin or (opened and opened.inbox))

        async with self._tabs.holding(summary.id, True, is_needed, on_lost=lambda: None):
            self._watched.discard(summary.id)
        await self._join_if_running(summary.id)

    def _on_change(self, thread_id: str) -> None:
        if (current := self._host.current) and current.thread.id == thread_id:
            self._host.on_thread_change()
        else:
            later(0, self.close_idle)

    def _keep_as_copy(self, thread_id: str) -> None:
        if not (conversation := self.open.pop(thread_id, None)):
            return
        copy = self._copy(conversation.thread, self.index.summaries[thread_id])
        self._host.complain(COPIED_FROM_DEVICE if self._services.is_shared else COPIED)
        if conversation is self._host.current:
            self._host.replace_current(copy)

    def _on_saved_elsewhere(self, news: JsonObject) -> None:
        if not isinstance(news["summary"], list):
            return  # from a tab that still runs the Booth of format 1
        self.on_changed_elsewhere(Summary(*news["summary"]), news["tickets"])

    def on_changed_elsewhere(self, summary: Summary, tickets: Sequence[str] = ()) -> None:
        """In another tab, or on another device."""
        opened = self.open.get(summary.id)
        if self._services.is_shared and opened and opened.is_driving:
            summary = summary._replace(status=status_of(opened.thread))
        self.index.note(summary)
        if summary.status != "running":
            self.index.changed()  # there may be new words to search
        if summary.deleted:
            self._close_deleted(summary)
        if conversation := self.open.get(summary.id):
            if agent := self._agents.of(summary):  # it may have been moved
                conversation.client = self.client(summary.line, agent)
            conversation.note_taken(tickets)
            spawn(self._follow(conversation))
        elif self._services.is_shared:
            return  # the server records a run that no page reads
        elif summary.status == "running" and summary.id not in self._watched:
            self._watched.add(summary.id)
            spawn(self._watch(summary))

    async def _follow(self, conversation: Conversation) -> None:
        with suppress(StorageFailed, Unreadable):  # said aloud when the person next writes
            await conversation.read()
            conversation.resume()

    def _on_forwarded(self, news: JsonObject) -> None:
        if conversation := self.open.get(news["id"]):
            forwarded = zip(news["tickets"], read_actions(news["acts"]), strict=True)
            conversation.take_forwarded(dict(forwarded))
