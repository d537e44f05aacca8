"""The page, as its controls and its features see it: the shell's state and the open thread."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import js

from booth.browser.net import agents
from booth.browser.net.console import ConsoleTap
from booth.browser.net.network import Network
from booth.browser.platform.bridge import by_id, is_narrow, now, recall, spawn
from booth.browser.platform.forms import TypingKeeper
from booth.browser.session.agents import RemoteSessions
from booth.browser.session.conversation import Conversation
from booth.browser.session.services import ServerStore
from booth.browser.session.threads import Threads
from booth.browser.shell.composer import Composer
from booth.browser.shell.extensions import Extensions
from booth.browser.shell.frames import FrameLoop
from booth.browser.shell.markdown_loader import MarkdownLoader
from booth.browser.shell.transcript_pane import TranscriptPane
from booth.browser.store.local_store import LocalStore
from booth.chat import actions
from booth.chat.items import Entry
from booth.chat.problems import Problem
from booth.chat.thread import Thread
from booth.markup import Content, Node
from booth.settings import Settings
from booth.shell.registry import Registry, Subpage, Work
from booth.shell.routes import CHAT, Route
from booth.shell.state import Shell
from booth.view.controls import problems_notice
from booth.view.scene import Scene
from booth.view.shell.access import ask_for_token
from booth.view.status import Status, status_of
from booth.view.words import Words
from booth.wire.messages import UserMessage

FEATURES: Registry[Page] = Registry()
NO_THREAD = Thread("")


class Preview(NamedTuple):
    """A thread that is shown in place of the open one, and never run: a capture, or the past."""

    thread: Thread
    banner: Node  # stands where the composer was
    placeholder: Node  # stands for a transcript that is empty


class Page:
    def __init__(self, settings: Settings, languages: Sequence[str]) -> None:
        self.settings, self.languages = settings, languages
        self.t = Words(js.document.documentElement.lang, settings.get("developer", True))
        self.shell = Shell(is_sidebar_toggled=bool(recall("sidebar hidden")) and not is_narrow())
        self.site_agents: list[agents.Endpoint] = []
        self.linked_agent: agents.Endpoint | None = None  # the one that the address chose
        self.threads: Threads | None = None  # until there is an agent that may be talked to
        self.remote_sessions: RemoteSessions | None = None
        self.open_server_store: Callable[[LocalStore], ServerStore] | None = None
        self.current: Conversation | None = None
        self.preview: Preview | None = None

        self.network = Network(self._ask_for_token, self.repaint)
        self.frames = FrameLoop(self.network)
        self.tools = Extensions(FEATURES, self)
        self.markdown = MarkdownLoader(settings, self.redraw, self._is_behind)
        options = self.markdown.options(self.t)
        self.scene = Scene(
            self.t, settings, options, self.tools, self._message_actions, self.tools.bubble
        )
        self.transcript = TranscriptPane(self.scene, self.repaint)
        self.composer, self.typing = Composer(self.repaint), TypingKeeper(by_id("app"))

        self.is_list_stale = True  # the sidebar's
        self.after_next_paint: list[Callable[[], object]] = []
        self._parts: dict[object, Any] = {}
        is_debugging = {"1": True, "0": False}.get(agents.option("debug"), settings.get("debug"))
        self._console = ConsoleTap() if is_debugging else None
        self.network.taps += filter(None, [self._console])

    def part[T](self, kind: Callable[[Page], T]) -> T:
        """This page's one object of a feature's class, made on first use."""
        if kind not in self._parts:
            self._parts[kind] = kind(self)
        part: T = self._parts[kind]
        return part

    @property
    def endpoint(self) -> agents.Endpoint | None:
        """The agent that the open conversation is with."""
        return self.current.client.endpoint if self.current else self.linked_agent

    @property
    def site_agent(self) -> agents.Endpoint | None:
        """The same, as the site lists it. None for an agent that only a link names."""
        here = self.endpoint and (self.endpoint.home, self.endpoint.id)
        return next((each for each in self.site_agents if (each.home, each.id) == here), None)

    @property
    def live(self) -> Thread:
        return self.current.thread if self.current else NO_THREAD

    @property
    def thread(self) -> Thread:
        """The one on screen."""
        return self.preview.thread if self.preview else self.live

    @property
    def line(self) -> str:
        return self.current.client.endpoint.line if self.current else CHAT

    @property
    def subpage(self) -> Subpage[Page] | None:
        """The page that is shown in place of the chat."""
        found = FEATURES.pages.get(self.shell.route.page)
        return found if found and found.draw else None

    @property
    def status(self) -> Status:
        inbox = self.current.inbox if self.current and not self.live.busy else ()
        # An edit of the state starts no run, and must not hide the button that is being pressed.
        if any(not isinstance(each, actions.StateEdited) for each in inbox):
            return Status("running", self.t("Connecting…"))
        return status_of(self.live, now(), self.t)

    def name_of(self, agent: agents.Endpoint) -> str:
        """One with no name goes by its address, which is for developers only."""
        if self.t.is_for_developers or agent.name != agent.home:
            return agent.name
        homes = [each.home for each in self.site_agents]
        return self.t("Agent {n}", n=homes.index(agent.home) + 1)

    # Changing what is on screen

    def update(self, shell: Shell) -> None:
        self.shell = shell
        self.scene.follow(shell)
        self.repaint()

    def change(self, **fields: Any) -> None:
        self.update(self.shell._replace(**fields))

    def repaint(self) -> None:
        if self.frames.run in ("idle", "waiting") and self.status.run == "running":
            self.frames.set_run("running")  # at once: a script must never see idle after Enter
        self.frames.request()

    def redraw(self) -> None:
        """Draws every row of the transcript again, after a change that only a feature knows of."""
        self.scene.revision += 1
        self.repaint()

    def focus(self, selector: str) -> None:
        """After the next paint, which may be what makes the element."""
        self.after_next_paint.append(
            lambda: (e := js.document.querySelector(selector)) and e.focus()
        )
        self.repaint()

    def notify(self, key: str, notice: Node | None) -> None:
        self.update(self.shell.with_notice(key, notice))

    def dismiss(self, key: str) -> None:
        if key in self.shell.notices:
            self.notify(key, None)

    def complain(self, problem: Problem, key: str = "problem") -> None:
        self.complain_of_all([problem], key)

    def complain_of_all(self, problems: Sequence[Problem], key: str = "problem") -> None:
        if problems:
            self.notify(key, problems_notice(problems, key, self.t))

    def warn(self, text: str) -> None:
        if self._console:
            self._console.warn(text)

    def show_preview(self, preview: Preview | None) -> None:
        is_switch, self.preview = bool(preview) != bool(self.preview), preview
        if is_switch:
            self.transcript.start_over(self.live)
        self.repaint()

    def show(self, conversation: Conversation, replace: bool = False, subpage: str = "") -> None:
        assert self.threads
        name, line = conversation.thread.id, conversation.client.endpoint.line
        is_stored = conversation.is_stored
        self.threads.open[name] = conversation
        if conversation is not self.current:
            self.current, self.preview = conversation, None
            self.update(self.shell.for_another_thread())
            self.scene.can_branch = conversation.client.endpoint.dialect.can_branch
            self.composer.move_to(self.threads.drafts.open(name if is_stored else f"new {line}"))
            self.typing.move_to(name)
            self.threads.warn_if_agent_is_unknown(conversation)
            self.transcript.start_over(conversation.thread)
        route = Route(subpage) if subpage else Route(line, name if is_stored else "")
        self.update(self.shell.at(route, is_narrow()))
        self.write_address(replace)
        self.threads.close_idle()
        self.on_index_change()

    def replace_current(self, conversation: Conversation) -> None:
        """The person did not ask for it, so the sidebar and any other page stay as they are."""
        before = self.shell
        self.show(conversation, replace=True, subpage=before.route.page if self.subpage else "")
        self.change(is_sidebar_toggled=before.is_sidebar_toggled)

    def write_address(self, replace: bool = True) -> None:
        if Route.of(js.location.hash) != (route := self.shell.route):
            (js.history.replaceState if replace else js.history.pushState)(None, "", route.fragment)

    # The open thread

    def act(self, action: actions.Action) -> None:
        """Something that the person did to the open thread."""
        if self.current and not self.preview:
            self.current.act(action)

    def send(self, message: UserMessage) -> None:
        self.show_preview(None)
        if self.current and self.subpage:  # written while the page was starting
            self.show(self.current)
        self.act(actions.Sent(message, now()))
        self.transcript.go_to_end()

    def on_index_change(self) -> None:
        self.is_list_stale = True
        self.repaint()

    def on_thread_change(self) -> None:
        """A new conversation gets its address once it is stored."""
        assert self.threads
        route, name = self.shell.route, self.live.id
        if not route.thread and not self.subpage and name in self.threads.index.summaries:
            self.change(route=route._replace(thread=name))
            self.write_address()
            self.composer.move_to(self.threads.drafts.open(name), keep_text=True)
        self.repaint()

    def handle(self, name: str, subject: object) -> None:
        start(FEATURES.handlers[name](self, subject))

    def _message_actions(self, entry: Entry) -> Content:
        return [draw(self, entry) for draw in FEATURES.message_actions]

    def _is_behind(self) -> bool:
        return self.scene.behind or self.network.is_flooded

    def _ask_for_token(self) -> None:
        """A run is going on at the server, and this tab may not read it yet."""
        if "token" not in self.shell.notices:
            self.notify("token", ask_for_token(self.t))


def start(work: Work) -> None:
    """For what a registered function returned."""
    if work:
        spawn(work)
