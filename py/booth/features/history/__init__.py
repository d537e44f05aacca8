"""Conversations on the server, with sharing and feedback. Loaded only if the server keeps them."""

from importlib import import_module

from booth.browser.platform import bundles
from booth.browser.shell.page import FEATURES, Page


async def _load(page: Page) -> None:
    if page.settings.get("history") and page.settings.get("owner"):
        await bundles.load(__name__)
        await import_module(f"{__name__}.start").start(page)


FEATURES.on_start.append(_load)
