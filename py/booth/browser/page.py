"""The page's own state: what is on screen, and how the person got there."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from itertools import compress

import js

from booth.browser.composer import Composer
from booth.browser.extension import Extension
from booth.browser.knowledge import Knowledge
from booth.browser.lazy import Lazy
from booth.browser.net import agents
from booth.browser.net.console import ConsoleTap
from booth.browser.net.network import Network
from booth.browser.net.requests import RequestFailed
from booth.browser.painter import Painter
from booth.browser.platform.bridge import now, recall, spawn
from booth.browser.routes import Route
from booth.browser.session.conversation import Conversation
from booth.browser.session.threads import Threads
from booth.browser.store.database import StorageFailed
from booth.chat import actions
from booth.chat.problems import Problem
from booth.chat.thread import Thread
from booth.features.desk.sessions import DeskSessions
from booth.markup import Node
from booth.settings import Settings
from booth.storage.archive import Unreadable
from booth.view.controls import icon_button, notice
from booth.view.doorway import ask_for_token
from booth.view.scene import Scene
from booth.view.words import Words
from booth.wire.gateway import TOKEN_CODE
from booth.wire.messages import UserMessage

LISTED = 50  # threads in the sidebar at first

NOT_OPENED = Problem("That conversation could not be opened: {said}", "Nothing was changed.")


class Page:
    def __init__(self, settings: Settings) -> None:
        t = Words(js.document.documentElement.lang)
        self.settings = settings
        self.endpoint = agents.chosen_endpoint(settings)
        self.network = Network(self._ask_for_token, self.repaint)
        self.extension = self.tools = Extension(self)
        has_desk = self.endpoint and self.endpoint.desk
        self.remote_sessions = DeskSessions(t) if has_desk else None
        self.lazy = Lazy(
            settings, self.redraw, lambda: self.scene.behind or self.network.is_flooded
        )
        self.scene = Scene(t, settings, self.lazy.options(t), self.extension)
        self.threads: Threads | None = None  # until there is an agent that may be talked to
        self.current: Conversation | None = None
        self.preview: Thread | None = None  # shown instead, and never run: a capture, or the past
        self.route = Route()
        self.pages = ["chat"]
        self.notices: dict[str, Node] = {}
        self.panel = ""
        self.panels: dict[str, Callable[[], Node]] = {}  # besides the state's
        self.is_sidebar_toggled = bool(recall("sidebar hidden")) and js.innerWidth > 900
        self.menu = self.renaming = ""
        self.found: set[str] | None = None  # by the search, if there is one
        self.listed = LISTED
        self.is_ready = False
        self.painter = Painter(self)
        self.composer = Composer(self.repaint)
        self.knowledge = Knowledge(self)
        self._console = ConsoleTap()
        self._is_debugging = {"1": True, "0": False}.get(
            agents.option("debug"), settings.get("debug")
        )
        if self._is_debugging:
            self.network.taps.append(self._console)
        self._journey = 0

    @property
    def thread(self) -> Thread:
        return self.preview or (self.current.thread if self.current else _NO_THREAD)

    def repaint(self) -> None:
        self.painter.request()

    def redraw(self) -> None:
        """After a change to the scene, on which any row may depend."""
        self.scene.revision += 1
        self.repaint()

    def warn(self, text: str) -> None:
        if self._is_debugging:
            self._console.warn(text)

    def complain(self, problem: Problem, key: str = "problem") -> None:
        message, hint = self.scene.t.problem(problem)
        close = icon_button("close", self.scene.t("Dismiss"), "dismiss", data_key=key)
        self.notify(key, notice("error", message, hint, close))

    def notify(self, key: str, node: Node | None) -> None:
        self.notices = {name: each for name, each in self.notices.items() if name != key}
        if node:
            self.notices[key] = node
        self.repaint()

    def dismiss(self, key: str) -> None:
        if key in self.notices:
            self.notify(key, None)

    def on_index_change(self) -> None:
        self.repaint()

    def replace_current(self, conversation: Conversation) -> None:
        self.show(conversation, replace=True, on_kb=self.route.page == "kb")

    def _ask_for_token(self) -> None:
        """A run is going on at the server, and this tab may not read it yet."""
        if "token" not in self.notices:
            self.notify("token", ask_for_token(self.scene.t))

    def act(self, action: actions.Action) -> None:
        """Something that the person did to the open thread."""
        if self.current and not self.preview:
            self.current.act(action)

    def send(self, message: UserMessage) -> None:
        self.preview = None
        if self.current and self.route.page == "kb":  # written while the page was starting
            self.show(self.current)
        self.act(actions.Sent(message, now()))
        self.painter.go_to_end()

    def on_thread_change(self) -> None:
        assert self.current and self.threads
        name = self.current.thread.id
        if (
            not self.route.thread
            and self.route.page != "kb"
            and name in self.threads.index.summaries
        ):
            self._set_route(Route(self.route.page, name), replace=True)
            self.composer.move_to(self.threads.database, name, keep_text=True)
        self.painter.request()

    async def enter(self) -> None:
        """Opens what the address names. What cannot be restored gives a fresh page, quietly."""
        assert self.endpoint
        self.scene.can_branch = self.endpoint.dialect == "agui"
        self.threads = threads = Threads(self.endpoint, self)
        route = Route.of(js.location.hash)
        route = route if self.endpoint.desk or route.page == "chat" else Route()
        line, conversation = "service" if route.page == "service" else "chat", None
        if route.thread:
            with suppress(Unreadable, StorageFailed, RequestFailed):
                conversation = await threads.load(route.thread, line)
        self.show(conversation or threads.create(line), replace=True, on_kb=route.page == "kb")

    async def load_deferred(self) -> None:
        """All that can wait until the person's first message is on its way."""
        assert self.threads
        await self.threads.load_index()
        latest = next(iter(self.threads.index.listed("chat")), None)
        is_untouched = self.route == Route() and not self.composer.field.value
        if latest and latest.status == "running" and is_untouched:
            await self.go(Route("chat", latest.id))
        await self.find_pages()

    async def find_pages(self) -> None:
        """A page is offered if the back end has its endpoints, even behind a login."""
        if not (threads := self.threads) or not threads.endpoint.desk:
            return

        async def exists(look: Awaitable[None]) -> bool:
            try:
                await look
            except RequestFailed as failure:
                return failure.problem.code in ("401", "403", "429", TOKEN_CODE)
            return True

        looks = threads.list_sessions("chat"), self.knowledge.refresh()
        _, *found = await asyncio.gather(*map(exists, (*looks, threads.list_sessions("service"))))
        self.pages = ["chat", *compress(("kb", "service"), found)]
        if self.route.page not in self.pages and not self.route.thread:
            self.show(threads.create("chat"), replace=True)
        self.repaint()

    async def go(self, route: Route, replace: bool = False) -> None:
        """A switch that the person asked for: if it fails, it says so and leaves the screen."""
        if not self.threads or not self.current:
            return None
        self._journey = journey = self._journey + 1
        if route.page == "kb" and self.threads.endpoint.desk:
            spawn(self.knowledge.open())
            return self.show(self.current, replace, on_kb=True)
        line = route.page if self.threads.endpoint.desk else "chat"
        try:
            loaded = await self.threads.load(route.thread, line) if route.thread else None
        except (Unreadable, StorageFailed, RequestFailed) as error:
            self.complain(NOT_OPENED._replace(said=self.scene.t(str(error))))
            return self._set_route(self.route, replace=True)
        if journey == self._journey:
            self.show(loaded or self.threads.create(line), replace)
        return None

    def show(self, conversation: Conversation, replace: bool = False, on_kb: bool = False) -> None:
        assert self.threads
        self._journey += 1  # a slower switch must not undo this one
        name, line = conversation.thread.id, conversation.client.endpoint.line
        is_stored = not conversation.journal.is_empty or name in self.threads.index.summaries
        self.threads.open[name] = conversation
        if conversation is not self.current:
            self.current, self.preview, self.scene.editing = conversation, None, ""
            self.scene.opened.clear()
            self.scene.complaints.clear()
            self.composer.move_to(self.threads.database, name if is_stored else f"new {line}")
            self.painter.start_over()
        self._set_route(Route("kb") if on_kb else Route(line, name if is_stored else ""), replace)
        self.is_sidebar_toggled &= js.innerWidth > 900  # on a phone, it covers the page
        self.menu = ""
        self.threads.close_idle()
        self.repaint()

    def _set_route(self, route: Route, replace: bool) -> None:
        self.route = route
        if Route.of(js.location.hash) != route:
            (js.history.replaceState if replace else js.history.pushState)(None, "", route.fragment)


_NO_THREAD = Thread("")
