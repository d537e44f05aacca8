"""Opening the conversation or the page that an address names."""

from contextlib import suppress

import js

from booth.browser.net.requests import RequestFailed
from booth.browser.session.threads import Threads
from booth.browser.shell.page import FEATURES, Page, start
from booth.chat.problems import Problem
from booth.shell.routes import CHAT, Route
from booth.storage.archive import Unreadable
from booth.storage.store import StorageFailed

NOT_OPENED = Problem("That conversation could not be opened: {said}", "Nothing was changed.")
OPENING_ERRORS = (Unreadable, StorageFailed, RequestFailed)


async def enter(page: Page) -> None:
    """Opens what the address names. What cannot be restored gives a fresh page, quietly."""
    assert page.endpoint
    page.threads = threads = Threads(page.endpoint, page, page.site_agents)
    route, subpage = _resolve(page, Route.of(js.location.hash))
    conversation = None
    if route.thread:
        with suppress(*OPENING_ERRORS):
            conversation = await threads.load(route.thread, route.page)
    page.show(conversation or threads.create(route.page), replace=True, subpage=subpage)


async def load_deferred(page: Page) -> None:
    """All that can wait until the person's first message is on its way."""
    assert page.threads
    await page.threads.load_index()
    latest = next(iter(page.threads.index.listed(CHAT)), None)
    is_untouched = page.shell.route == Route() and not page.composer.field.value
    if latest and latest.status == "running" and is_untouched:
        await go(page, Route(CHAT, latest.id))
    on_access(page)


def on_access(page: Page) -> None:
    for hook in FEATURES.on_access:
        start(hook(page))
    if page.subpage:
        start(page.subpage.on_open(page))


async def go(page: Page, route: Route, replace: bool = False) -> None:
    """A switch that the person asked for: if it fails, it says so and leaves the screen."""
    if not page.threads or not page.current:
        return
    route, subpage = _resolve(page, route)
    if subpage:
        page.show(page.current, replace, subpage)
        start(FEATURES.pages[subpage].on_open(page))
        return
    page.dismiss("problem")  # it is about the conversation that is being left
    address = js.location.hash
    try:
        loaded = await page.threads.load(route.thread, route.page) if route.thread else None
    except OPENING_ERRORS as error:
        page.complain(NOT_OPENED._replace(said=page.t(str(error))))
        page.write_address()
        return
    if js.location.hash == address:  # or the person has gone elsewhere meanwhile
        page.show(loaded or page.threads.create(route.page, page.site_agent), replace)


def focus_chat(page: Page) -> None:
    """For when the focused control goes. On a phone, the composer would raise the keyboard."""
    page.focus("#message" if js.matchMedia("(hover: hover)").matches else "#scroller")


def _resolve(page: Page, route: Route) -> tuple[Route, str]:
    """The chat that a route means, and the name of any page that is shown in its place."""
    found = FEATURES.pages.get(route.page)
    if not found or not found.is_possible(page):
        return route if route.page == CHAT else Route(), ""
    return (Route(), route.page) if found.draw else (route, "")
