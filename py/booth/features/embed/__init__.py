"""The page as a widget on another site. Loaded only in the frame that embed.js makes."""

import asyncio

from booth.browser.net.agents import option
from booth.browser.platform import bundles
from booth.browser.shell.page import FEATURES, Page

BUNDLES = ("booth.browser.platform.host_page", "booth.browser.session.account", __name__)


async def _load(page: Page) -> None:
    if origin := option("embed"):
        await asyncio.gather(*map(bundles.load, BUNDLES))
        from booth.features.embed.widget import connect

        await connect(page, origin)


# First, since it learns who is signed in, and other features go by that.
FEATURES.on_start.insert(0, _load)
