"""A2UI surfaces. This only recognises one; all that draws it loads on first use."""

import asyncio
from typing import Any

from booth.browser.platform import bundles
from booth.browser.platform.bridge import spawn
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Call, Entry
from booth.markup import Markup, Node, h
from booth.shell.registry import Card, Subject
from booth.view.controls import button, notice
from booth.wire.a2ui import ACTIVITY, PERFORMED, is_surface_call


class Loader:
    def __init__(self, page: Page) -> None:
        self._page = page
        self.host: Any = None
        self.is_loading = self.has_failed = False

    def start(self) -> None:
        if not (self.host or self.is_loading or self.has_failed):
            self.is_loading = True
            spawn(self.load())

    async def load(self) -> None:
        try:
            await asyncio.gather(bundles.load(__name__), bundles.load_styles("a2ui.css"))
        except Exception:  # offline, say
            self.has_failed = True
        else:
            from booth.features.a2ui.host import Host

            self.host = Host(self._page)
        self.is_loading = False
        self._page.redraw()


def _is_surface(subject: Subject) -> bool:
    if isinstance(subject, Call):
        return is_surface_call(subject.name, subject.result)
    return isinstance(subject, Entry) and subject.fields["activityType"] == ACTIVITY


def _card(page: Page, subject: Call | Entry) -> Node:
    t, loader = page.t, page.part(Loader)
    loader.start()
    if loader.host:
        drawn: Node = loader.host.draw(subject)
        return drawn
    if loader.has_failed:
        again = button(t("Retry"), "a2ui-load")
        return notice("error", t("What draws this interface could not be downloaded."), "", again)
    return h("p", t("Building the interface…"), class_="hint")


def _bubble(page: Page, text: str) -> Markup | None:
    """A press shows as its label, with all that the agent was told a click away."""
    label, mark, report = text.partition(PERFORMED)
    if not mark:
        return None
    sent = h("summary", page.t("What was sent")), h("div", (mark + report).strip())
    return h("div", label, h("details", sent, class_="hint"), class_="bubble", dir="auto")


@FEATURES.handler("a2ui-load")
def _load_again(page: Page, _: object) -> None:
    page.part(Loader).has_failed = False
    page.redraw()


async def _load_for_catalog(page: Page) -> None:
    """The very first request has to carry the catalog."""
    if page.settings.get("a2ui") or FEATURES.components:
        await page.part(Loader).load()


def _hold_idle(page: Page) -> None:
    page.scene.behind |= page.part(Loader).is_loading


FEATURES.cards.append(Card(_is_surface, _card))
FEATURES.bubbles.append(_bubble)
FEATURES.on_start.append(_load_for_catalog)  # after the app's, as features load from z to a
FEATURES.after_paint.append(_hold_idle)
