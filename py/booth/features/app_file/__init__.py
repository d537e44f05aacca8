"""The user's own Python, from `--app`. With no app, neither it nor `booth.app` is imported."""

import asyncio
from collections.abc import Awaitable

from booth.browser.platform import bundles
from booth.browser.platform.bridge import fetch_bytes, spawn
from booth.browser.shell.page import FEATURES, Page
from booth.chat.items import Entry
from booth.chat.problems import Problem
from booth.markup import Markup, h
from booth.shell.registry import Card

NOT_LOADED = Problem(
    "This page's own tools and cards could not be loaded: {said}", "Reload to try again."
)


async def _start(page: Page) -> None:
    if url := page.settings.get("app"):
        await _load(page, fetch_bytes(url), page.settings.get("appName", url))
    elif example := page.settings.get("example"):
        kind = example["activityType"]
        FEATURES.cards.append(
            Card(lambda it: isinstance(it, Entry) and it.fields["activityType"] == kind, _wait)
        )


def _wait(page: Page, _: Entry) -> Markup:
    page.part(_start_example)
    return h("p", page.t("Opening the app…"), class_="hint")


def _start_example(page: Page) -> object:
    async def fetch() -> bytes:
        assert page.current
        return (await page.current.client.send("GET", url)).encode()

    async def load() -> None:
        await _load(page, fetch(), url)
        page.redraw()

    url = page.settings["example"]["url"]
    return spawn(load())


async def _load(page: Page, fetching: Awaitable[bytes], filename: str) -> None:
    packages = page.settings.get("packages")
    library = bundles.load_packages(packages) if packages else bundles.load_library()
    try:
        source, *_ = await asyncio.gather(fetching, library, bundles.load(__name__))
    except Exception as error:
        page.complain(NOT_LOADED._replace(said=str(error)))
        return
    from booth.features.app_file.host import Host

    Host(page, source, filename).register()


FEATURES.on_start.append(_start)
