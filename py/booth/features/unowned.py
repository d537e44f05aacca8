"""Offers a signed-in user the conversations that this browser stored with nobody signed in."""

from booth.browser.platform.bridge import Js
from booth.browser.shell.page import FEATURES, Page
from booth.markup import Markup
from booth.storage.store import Summary
from booth.view.controls import button, dismiss_button, notice

KEY = "unowned"


class Unowned:
    def __init__(self, _: Page) -> None:
        self.summaries: list[Summary] = []


async def count(page: Page) -> None:
    page.part(Unowned).summaries = await page.threads.unowned() if page.threads else []
    page.repaint()


def link(page: Page) -> Markup | None:
    n = len(page.part(Unowned).summaries)
    return button(page.t("From before sign-in ({n})", n=n), "offer-unowned", "quiet") if n else None


@FEATURES.handler("offer-unowned")
def offer(page: Page, _: Js) -> None:
    t = page.t
    about = t("This browser has conversations that were saved with nobody signed in.")
    hint = t("If they are yours, add them to your list. Other users will then not see them.")
    add = button(t("Add to my list"), "adopt-unowned", "primary")
    page.notify(KEY, notice("toast", about, hint, add, dismiss_button(KEY, t)))
    page.focus("[data-action=adopt-unowned]")


@FEATURES.handler("adopt-unowned")
async def adopt(page: Page, _: Js) -> None:
    page.dismiss(KEY)
    if page.threads:
        await page.threads.adopt(page.part(Unowned).summaries)
    await count(page)


FEATURES.on_access.append(count)
FEATURES.sidebar_items.append(link)
