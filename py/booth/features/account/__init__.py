"""Who is signed in, signing out, and a session that expires. Loaded only where people sign in."""

import asyncio

from booth.browser.net.agents import option
from booth.browser.platform import bundles
from booth.browser.shell.page import FEATURES, Page


async def _load(page: Page) -> None:
    # Now, since an expired session could not fetch it. A widget leaves all this to its host page.
    if "account" in page.settings and not option("embed"):
        await asyncio.gather(*map(bundles.load, ("booth.browser.session.account", __name__)))
        from booth.features.account.controls import Account

        Account(page).register()


FEATURES.on_start.append(_load)
