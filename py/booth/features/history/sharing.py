"""The Share panel, and the page that a shared link opens."""

from booth.browser.net.agents import link_with, option, parse_url
from booth.browser.platform.bridge import Js, local_time, spawn
from booth.browser.shell.chat_handlers import copy_from
from booth.browser.shell.navigation import NOT_OPENED
from booth.browser.shell.page import FEATURES, Page, Preview
from booth.features.history.api import Api
from booth.markup import Box, Node, box, h
from booth.shell.registry import Panel
from booth.storage import archive
from booth.storage.store import ServerFailed
from booth.view.controls import button, notice
from booth.wire.tolerance import JsonObject

PANEL = OPTION = "share"


class Links:
    """To the conversation on screen."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._thread_id = ""  # empty while the panel is closed
        self.listed: list[JsonObject] | None = None

    def follow(self) -> None:
        page, was_open = self._page, bool(self._thread_id)
        if page.shell.panel == PANEL and not is_offered(page):
            page.change(panel="")
        if (name := page.live.id if page.shell.panel == PANEL else "") != self._thread_id:
            self._thread_id, self.listed = name, None
            if name:
                spawn(self._open(name, is_asked_for=not was_open))

    async def ask(self, method: str, **query: str) -> None:
        page, conversation = self._page, self._page.current
        assert conversation
        try:
            await conversation.saved()
            listed = await page.part(Api)(method, "shares", thread=conversation.thread.id, **query)
        except ServerFailed as error:
            page.complain(error.problem)
        else:
            if conversation.thread.id == self._thread_id:
                self.listed = listed
                page.repaint()

    async def _open(self, thread_id: str, is_asked_for: bool) -> None:
        await self.ask("GET")
        if is_asked_for and self.listed == [] and thread_id == self._thread_id:
            await self.ask("POST")


def is_offered(page: Page) -> bool:
    return bool(page.current and page.current.is_stored and not page.preview)


def _draw(page: Page) -> list[Node | None]:
    t, listed = page.t, page.part(Links).listed or []
    about = t(
        "Anyone who can sign in here and has a link can read this conversation,"
        " as it was when the link was made."
    )
    new = button(t("New link"), "share-new", "i-plus", disabled=page.live.busy)
    return [
        h("p", about, class_="hint"),
        box("div", "new", new, class_="buttons"),
        *(_link(page, each) for each in listed),
    ]


def _link(page: Page, link: JsonObject) -> Box:
    t, token = page.t, link["token"]
    address = h("input", value=_address(token), readonly=True, aria_label=t("Link"))
    made = h("span", local_time(link["time"]), class_="hint")
    revoke = button(t("Revoke"), "share-revoke", data_key=token)
    copy = button(t("Copy link"), "share-copy", "primary i-copy", data_key=token)
    return box("div", token, made, address, h("div", revoke, copy, class_="buttons"), class_="card")


def _address(token: str) -> str:
    return str(parse_url(f"?{OPTION}={token}").href)


@FEATURES.handler("share-new")
async def create(page: Page, _: Js) -> None:
    await page.part(Links).ask("POST")


@FEATURES.handler("share-revoke")
async def revoke(page: Page, pressed: Js) -> None:
    await page.part(Links).ask("DELETE", id=pressed.dataset.key)
    page.focus("[data-action=share-new]")


@FEATURES.handler("share-copy")
async def copy(page: Page, pressed: Js) -> None:
    await copy_from(page, pressed, _address(pressed.dataset.key))


async def show_shared(page: Page) -> None:
    """As a preview, in which nothing runs and nothing is saved."""
    t = page.t
    try:
        snapshot = await page.part(Api)("GET", "shared", id=option(OPTION))
        thread = archive.read_thread(snapshot, imported=True)
    except ServerFailed as error:
        page.complain(error.problem._replace(said=t(error.problem.said)))
        return
    except archive.Unreadable as error:
        page.complain(NOT_OPENED._replace(said=t(str(error))))
        return
    back = h("a", t("Go to my conversations"), href=link_with(share="").partition("#")[0])
    hint = t("This is a shared copy. You can read it, and nothing in it runs.")
    banner = box("div", "shared", notice("shared", snapshot["title"], hint, back))
    page.show_preview(Preview(thread, banner, box("div", "empty")))


SHARE = Panel[Page](lambda page: page.t("Share"), PANEL, _draw, is_offered)
