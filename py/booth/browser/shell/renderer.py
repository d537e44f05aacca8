"""One paint: the transcript, the status line, and the view of the shell around them."""

import asyncio
from contextlib import suppress
from time import perf_counter

import js

from booth.browser.platform.bridge import by_id, now
from booth.browser.platform.dom import Mount
from booth.browser.platform.forms import sync_controls
from booth.browser.shell.page import FEATURES, Page
from booth.browser.shell.thread_list import ThreadList
from booth.chat.actions import Sent
from booth.markup import Node
from booth.shell.registry import Welcome
from booth.view.shell import access, chrome
from booth.view.shell.screen import Brand, Choice, Screen, regions, title_of
from booth.view.status import status_line
from booth.wire.gateway import TOKEN_CODE

BUDGET = 0.022  # seconds of drawing in a frame, which leaves room for the browser's own work
ANSWER_FIRST = 0.3  # seconds


class Renderer:
    def __init__(self, page: Page) -> None:
        self._page, self._brand = page, _apply_brand(page)
        self._threads = page.part(ThreadList)
        self._mounts: dict[str, Mount] = {}
        self._screen: Screen | None = None
        self._answered: asyncio.Event | None = None
        page.frames.paint = self._paint

    async def paint_answer_first(self) -> None:
        """A message that waited for the start gets its answer begun before the rest is drawn."""
        if not self._page.live.streaming:
            return
        self._answered = asyncio.Event()
        with suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_FIRST):
                await self._answered.wait()
        self._answered = None
        self._page.repaint()

    def _paint(self) -> None:
        page, scene, pane = self._page, self._page.scene, self._page.transcript
        for hook in FEATURES.before_paint:
            hook(page)
        thread, status = page.thread, page.status
        scene.now, scene.behind, scene.deadline = now(), False, perf_counter() + BUDGET
        inbox = page.current.inbox if page.current else ()
        unsent = [action.message for action in inbox if isinstance(action, Sent)]
        with page.typing.kept():
            pane.show(pane.draw(thread, unsent) or (self._opening(),), thread)
            if not self._answered:
                self._paint_shell()
            elif thread.timeline.last is not thread.timeline.items.get(thread.turn):
                self._answered.set()
        clock = int(scene.now - status.since) if status.since else 0
        self._mount("status").draw((status, clock), lambda: status_line(status, scene.now, page.t))
        pane.speak(page.live, status)
        for hook in FEATURES.after_paint:
            hook(page)
        while page.after_next_paint:
            page.after_next_paint.pop(0)()
        if scene.behind or pane.is_short:
            page.repaint()
        is_whole = not scene.behind and not self._answered
        if is_whole or status.run not in ("idle", "waiting") or js.document.hidden:
            page.frames.set_run(status.run)  # idle only once all of the answer is in the page

    def _mount(self, name: str) -> Mount:
        return self._mounts.get(name) or self._mounts.setdefault(name, Mount(by_id(name)))

    def _paint_shell(self) -> None:
        page, subpage = self._page, self._page.subpage
        self._threads.refresh()
        # The view is given nothing else, so an equal screen needs no drawing.
        if (screen := self._screen_now()) != self._screen:
            self._screen = screen
            for name, nodes in regions(screen, page.t).items():
                self._mount(name).show(nodes)
            sync_controls(by_id("header"))
            # The browser's history keeps each title, and signing out cannot erase that.
            title = (
                "" if "signOut" in page.settings.get("account", {}) else title_of(screen, page.t)
            )
            js.document.title = " · ".join(filter(None, (title, self._brand.title)))
            by_id("app").classList.toggle("toggled", screen.shell.is_sidebar_toggled)
            by_id("chat").classList.toggle("replaying", bool(screen.banner))
            by_id("chat").hidden, by_id("page").hidden = not screen.is_chat, screen.is_chat
            by_id("dock").hidden = not (screen.can_send or screen.banner)
        self._mount("page").show(subpage.draw(page) if subpage and subpage.draw else ())
        name = page.shell.panel
        panel = None if subpage else FEATURES.panels.get(name)
        drawn = panel and chrome.panel(name, panel.title(page), page.t, *panel.draw(page))
        self._mount("panel").show((drawn,) if drawn else ())

    def _screen_now(self) -> Screen:
        page, shell, thread = self._page, self._page.shell, self._page.thread
        problem = thread.ending and thread.ending.problem
        return Screen(
            shell,
            self._brand,
            agent=str(page.site_agents.index(agent)) if (agent := page.site_agent) else "",
            is_scripted=bool(page.endpoint and page.endpoint.is_scripted),
            pages=tuple(
                Choice(name, each.title(page), name)
                for name, each in FEATURES.pages.items()
                if name in shell.pages or name == shell.route.page
            ),
            panels=tuple(
                Choice(name, each.title(page), each.icon)
                for name, each in FEATURES.panels.items()
                if name == shell.panel or each.is_offered(page)
            ),
            commands=tuple(Choice(n, each.description) for n, each in FEATURES.commands.items()),
            sidebar_items=tuple(draw(page) for draw in FEATURES.sidebar_items),
            is_chat=not page.subpage,
            can_send=bool(page.threads),
            can_attach=bool(page.endpoint and page.endpoint.dialect.can_attach),
            is_busy=thread.busy and not page.preview,
            is_away=page.transcript.is_away,
            needs_token=bool(problem and problem.code == TOKEN_CODE),
            attachments=page.composer.attachments,
            banner=page.preview.banner if page.preview else None,
        )

    def _opening(self) -> Node:
        """What stands where the transcript will be."""
        page, t, brand = self._page, self._page.t, self._brand
        if page.preview:
            return page.preview.placeholder
        if not page.endpoint:
            return access.ask_for_agent(page.shell.complaints.get("connect", ""), t)
        if not page.threads:
            return access.ask_for_consent(page.endpoint.url, t)
        about = t("A scripted demo model answers here, offline. Try one of these.")
        # The prompts were written for the site's own agents.
        is_own = page.site_agent or not page.site_agents
        prompts = [t.choose(each) for each in page.settings.get("prompts", []) if is_own]
        about = t.choose(page.settings.get("welcome", about * page.endpoint.is_scripted))
        welcome = Welcome(t("What shall we work on?"), about, prompts)
        for adjust in FEATURES.welcomes:
            welcome = adjust(page, welcome)
        return chrome.welcome(*welcome, brand.logo)


def _apply_brand(page: Page) -> Brand:
    settings, t = page.settings, page.t
    icon = js.document.querySelector("link[rel=icon]")
    icon.href = settings.get("logo", icon.href)
    colors, style = settings.get("colors", {}), js.document.documentElement.style
    if accent := colors.get("accent"):
        style.setProperty("--accent-light", accent)
    if accent := colors.get("accentDark", accent):
        style.setProperty("--accent-dark", accent)
    choices = tuple(Choice(str(at), page.name_of(each)) for at, each in enumerate(page.site_agents))
    languages = tuple(Choice(code, _language_name(code)) for code in page.languages)
    return Brand(t.choose(settings.get("title", "Booth")), icon.href, choices, languages)


def _language_name(code: str) -> str:
    """In that language."""
    name = str(js.Intl.DisplayNames.new(code, type="language").of(code))
    return name[:1].upper() + name[1:]
