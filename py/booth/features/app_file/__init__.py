"""The user's own Python, from `--app`. With no app, neither it nor `booth.app` is imported."""

import asyncio

from booth.browser.platform import bundles
from booth.browser.platform.bridge import fetch_bytes
from booth.browser.shell.page import FEATURES, Page
from booth.chat.problems import Problem

NOT_LOADED = Problem(
    "This page's own tools and cards could not be loaded: {said}", "Reload to try again."
)


async def _load(page: Page) -> None:
    if not (url := page.settings.get("app")):
        return
    packages = page.settings.get("packages")
    library = bundles.load_packages(packages) if packages else bundles.load_library()
    try:
        source, *_ = await asyncio.gather(fetch_bytes(url), library, bundles.load(__name__))
    except Exception as error:
        page.complain(NOT_LOADED._replace(said=str(error)))
        return
    from booth.features.app_file.host import Host

    Host(page, source, page.settings.get("appName", url)).register()


FEATURES.on_start.append(_load)
