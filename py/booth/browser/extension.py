"""The user's own Python, from `--app`, as the rest of the page sees it."""

import asyncio
from typing import TYPE_CHECKING

import js
from pyodide.ffi import JsException

from booth.browser.commands import command
from booth.browser.platform import bundles
from booth.browser.platform.bridge import Js
from booth.chat.items import Call, Entry, Signal
from booth.chat.problems import Problem
from booth.chat.thread import Offer, Thread
from booth.markup import Markup

if TYPE_CHECKING:
    from booth.browser.extension_host import Host
    from booth.browser.page import Page

NOT_LOADED = Problem(
    "This page's own tools and cards could not be loaded: {said}", "Reload to try again."
)


class Extension:
    """With no app it does nothing, and neither `booth.app` nor the host is ever imported."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self.host: Host | None = None

    async def load(self) -> None:
        """Runs the user's file, if the settings name one."""
        page, settings = self._page, self._page.settings
        if not (url := settings.get("app")):
            return
        packages = settings.get("packages")
        library = bundles.load_packages(packages) if packages else bundles.load_library()
        try:
            source, _ = await asyncio.gather(_download(url), library)
        except Exception as error:
            page.complain(NOT_LOADED._replace(said=str(error)))
            return
        from booth.browser.extension_host import Host

        self.host = Host(page, source, str(settings.get("appName", url)))

    def before_paint(self, thread: Thread) -> None:
        if self.host:
            self.host.before_paint(thread)

    def offer(self, thread: Thread) -> Offer:
        return self.host.offer(thread) if self.host else {}

    async def headers(self) -> dict[str, str]:
        return await self.host.headers() if self.host else {}

    async def run_tool(self, call: Call, thread_id: str) -> tuple[str, str]:
        """Its result, and its error if it failed."""
        if self.host and self._page.threads and call.name in self.host.app.tools:
            return await self.host.run_tool(call, self._page.threads.open[thread_id])
        gone = f"The page no longer has the tool {call.name}."  # since it was offered
        return gone, gone

    def knows(self, subject: Call | Entry | Signal) -> bool:
        return bool(self.host and self.host.card_for(subject))

    def draw(self, subject: Call | Entry | Signal) -> Markup:
        assert self.host
        return self.host.draw(subject)


@command("app")
async def run_action(page: Page, control: Js) -> None:
    if page.extension.host and page.current and not page.preview:
        await page.extension.host.run_action(control, page.current)


async def _download(url: str) -> bytes:
    try:
        response = await js.fetch(url, cache="no-cache")
        source: bytes = (await response.arrayBuffer()).to_bytes()
    except JsException as error:
        raise OSError(f"{url}: {error}") from None
    if not response.ok:
        raise OSError(f"{url}: HTTP {response.status}")
    return source
