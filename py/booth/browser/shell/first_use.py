"""Loads the rest of a feature, and its style sheet, when the page first has a use for it."""

import asyncio

from booth.browser.platform import bundles
from booth.browser.platform.bridge import now, spawn
from booth.browser.shell.page import Page
from booth.chat.problems import Problem

RETRY_AFTER = 10  # seconds
NOT_LOADED = Problem("A part of this page could not be loaded: {said}", "Reload to try again.")


class FirstUse:
    def __init__(self, module: str, styles: str) -> None:
        self.is_loaded = False
        self._module, self._styles = module, styles
        self._next_try = 0.0

    def is_ready(self, page: Page) -> bool:
        """If it is not, it starts to load, and the page is drawn again when it has."""
        if not self.is_loaded and now() >= self._next_try:
            self._next_try = float("inf")
            spawn(self._load(page))
        return self.is_loaded

    async def _load(self, page: Page) -> None:
        try:
            await asyncio.gather(bundles.load(self._module), bundles.load_styles(self._styles))
        except Exception as error:
            self._next_try = now() + RETRY_AFTER
            page.complain(NOT_LOADED._replace(said=str(error)), self._module)
        else:
            self.is_loaded = True
            page.dismiss(self._module)
            page.redraw()
