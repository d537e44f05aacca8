"""Paints all that is not the transcript. Each part is skipped unless what it shows has changed."""

from typing import TYPE_CHECKING

import js

from booth.browser.inspector import Inspector
from booth.browser.net import agents
from booth.browser.platform.bridge import by_id
from booth.browser.platform.dom import Mount
from booth.browser.routes import Route
from booth.markup import Box, Node, box, h
from booth.view import chrome, doorway
from booth.view.controls import icon_button
from booth.view.inspector import drawer
from booth.view.scene import Paced
from booth.view.sidebar import Listed, Sidebar, sidebar
from booth.wire.gateway import TOKEN_CODE

if TYPE_CHECKING:
    from booth.browser.page import Page

_MOUNTS = ("sidebar", "header", "page", "above", "attachments", "controls", "panel", "toasts")


class Surroundings:
    def __init__(self, page: Page) -> None:
        self._page, t, settings = page, page.scene.t, page.settings
        self._mounts = {name: Mount(by_id(name)) for name in _MOUNTS}
        self._inspector = Inspector(page)
        self._state: Paced[Box] = Paced()
        self._source: object = None
        self._title = t.choose(settings.get("title", "Booth"))
        icon = js.document.querySelector("link[rel=icon]")
        self._logo = icon.href = settings.get("logo", icon.href)
        colors, style = settings.get("colors", {}), js.document.documentElement.style
        if accent := colors.get("accent"):
            style.setProperty("--accent-light", accent)
        if accent := colors.get("accentDark", accent):
            style.setProperty("--accent-dark", accent)
        self._agents = tuple(
            (t.choose(agent.get("name", agent["url"])), url.href)
            for agent in settings.get("agents", [])
            if (url := agents.parse_url(agent["url"]))
        )

    def opening(self) -> Node:
        """What stands where the transcript will be."""
        page, t = self._page, self._page.scene.t
        if page.preview:
            return drawer.before_anything(t)
        if not page.endpoint:
            return doorway.ask_for_agent(page.scene.complaints.get("connect", ""), t)
        if not page.threads:
            return doorway.ask_for_consent(page.endpoint.url, t)
        if page.route.page == "service":
            about = t("Ask about an order, a refund or a policy, or ask for a person.")
            prompts = [t("Where is order A-1024?"), t("I want a refund"), t("Talk to a human")]
            return chrome.welcome(t("How can we help?"), about, prompts, self._logo)
        is_scripted = page.endpoint.is_scripted
        about = t("A scripted demo model answers here, offline. Try one of these.") * is_scripted
        # The prompts were written for the site's own agents, and each in its own dialect.
        is_own = page.endpoint.home in dict(self._agents).values()
        prompts = (
            [t.choose(each) for each in page.settings.get("prompts", [])]
            if is_own or not self._agents
            else []
        )
        if is_scripted and not is_own:
            prompts = [t("Where is order A-1024?"), t("List all orders"), t("Open a ticket for me")]
        return chrome.welcome(t("What shall we work on?"), about, prompts, self._logo)

    def paint(self, is_away: bool) -> None:
        self._inspector.before_paint()
        page, thread, banner = self._page, self._page.thread, self._inspector.banner()
        source = (
            page.threads and page.threads.index.revision,
            page.route,
            page.pages,
            page.found,
            (page.menu, page.renaming, page.listed, page.is_sidebar_toggled, page.panel),
            (thread.busy, bool(thread.state), thread.ending, is_away, banner),
            page.composer.attachments,
            page.notices,
            page.scene.revision,
        )
        if source != self._source:
            self._source = source
            self._paint_sidebar()
            self._paint_header()
            self._paint_dock(is_away, banner)
            self._mounts["toasts"].show(tuple(box("div", *each) for each in page.notices.items()))
            on_kb = page.route.page == "kb"
            by_id("chat").hidden, by_id("page").hidden = on_kb, not on_kb
            by_id("app").classList.toggle("toggled", page.is_sidebar_toggled)
            self._mounts["page"].show(page.knowledge.draw() if on_kb else ())
        self._mounts["panel"].show(self._panel())
        self._inspector.after_paint()

    def _paint_sidebar(self) -> None:
        page = self._page
        line = page.current.client.endpoint.line if page.current else "chat"
        summaries = page.threads.index.listed(line) if page.threads else []
        if page.found is not None:
            summaries = [each for each in summaries if each.id in page.found]
        view = Sidebar(
            self._title,
            self._logo,
            tuple((name, Route(name).fragment) for name in page.pages),
            page.route.page,
            [
                Listed(s.id, s.title, Route(line, s.id).fragment, s.updated, s.status)
                for s in summaries[: page.listed]
            ],
            len(summaries) > page.listed,
            page.route.thread,
            page.menu,
            page.renaming,
            page.found is not None,
            js.Date.new().setHours(0, 0, 0, 0) / 1000,
            agents.link_with(lang="en" if page.scene.t.language == "zh" else "zh"),
        )
        self._mounts["sidebar"].draw(view, lambda: sidebar(view, page.scene.t))

    def _paint_header(self) -> None:
        page, t = self._page, self._page.scene.t
        summary = page.threads and page.threads.index.find(page.route.thread)
        names = {"kb": t("Knowledge base"), "service": t("Customer service")}
        title = (summary and summary.title) or names.get(page.route.page, "")
        js.document.title = f"{title} · {self._title}" if title else self._title
        view = chrome.Header(
            title or self._title,
            self._agents,
            page.endpoint.home if page.endpoint else "",
            bool(page.endpoint and page.endpoint.is_scripted),
            bool(page.thread.state) or page.panel == "state",
            page.route.page != "kb",
            page.panel,
        )
        opener = [drawer.opener(page.panel == drawer.PANEL, t)] if view.is_chat else []
        self._mounts["header"].draw(view, lambda: (*chrome.header(view, t), *opener))

    def _paint_dock(self, is_away: bool, banner: Box | None) -> None:
        page, t, thread = self._page, self._page.scene.t, self._page.thread
        by_id("dock").hidden = not (page.threads or banner)
        by_id("chat").classList.toggle("replaying", bool(banner))
        can_attach = page.scene.can_branch  # the simple dialect carries only text
        self._mounts["controls"].show(
            chrome.controls(thread.busy and not page.preview, can_attach, t)
        )
        self._mounts["attachments"].show(chrome.attachments(page.composer.attachments, t))
        above: list[Node] = []
        if is_away:
            above.append(h("div", icon_button("down", t("Jump to the end"), "jump"), class_="jump"))
        if banner:
            above.append(banner)
        elif thread.ending and thread.ending.problem and thread.ending.problem.code == TOKEN_CODE:
            above.append(doorway.ask_for_token(t))
        self._mounts["above"].show(above)

    def _panel(self) -> tuple[Node, ...]:
        page, thread, scene = self._page, self._page.thread, self._page.scene
        if not page.panel or page.route.page == "kb":
            return ()
        if page.panel != "state":
            return (page.panels[page.panel](),)
        state = thread.state
        shown = self._state.get(
            state, lambda: chrome.state_listing(state, scene.t), not thread.busy
        )
        scene.behind |= self._state.stale
        return (chrome.state_panel(state, shown, thread.busy or bool(page.preview), scene),)
