"""Commands for the sidebar, the panels and the way in."""

import re

import js
from pyodide.ffi import JsException

from booth.browser.commands import command, value_of
from booth.browser.net import agents
from booth.browser.net.requests import RequestFailed
from booth.browser.page import LISTED, NOT_OPENED, Page
from booth.browser.platform import bridge
from booth.browser.platform.bridge import Js, later, remember, spawn
from booth.browser.routes import Route
from booth.browser.store.database import StorageFailed
from booth.browser.store.thread_index import UNDO_SECONDS
from booth.chat import actions
from booth.chat.problems import Problem
from booth.storage import exports
from booth.storage.archive import Unreadable
from booth.view.controls import button, notice
from booth.wire.gateway import TOKEN_CODE

NOT_IMPORTED = Problem("“{advised}” was not imported: {said}", "Choose a JSON export from Booth.")

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+)\s*:\s*([ -~]*)", flags=re.ASCII)


def _line(page: Page) -> str:
    return page.current.client.endpoint.line if page.current else "chat"


@command("new")
async def new_thread(page: Page, _: Js) -> None:
    await page.go(Route(_line(page)))
    page.painter.focus("#message")


@command("sidebar")
def toggle_sidebar(page: Page, pressed: Js) -> None:
    page.is_sidebar_toggled = not page.is_sidebar_toggled
    if js.innerWidth > 900:
        remember("sidebar hidden", "yes" * page.is_sidebar_toggled)
    other = "#sidebar" if pressed.closest("#header") else "#header"
    page.painter.focus(f"{other} [data-action=sidebar]")


@command("panel")
def toggle_panel(page: Page, pressed: Js) -> None:
    name = pressed.dataset.key
    page.panel = "" if page.panel == name else name
    page.painter.focus(f"{'#panel' if page.panel else '#header'} [data-key={name}]")


@command("dismiss")
def dismiss(page: Page, pressed: Js) -> None:
    page.notify(pressed.dataset.key, None)


@command("search")
async def search(page: Page, field: Js) -> None:
    query = field.value
    found = await page.threads.index.search(query) if page.threads and query.strip() else None
    if field.value == query:
        page.found, page.listed = found, LISTED
        page.repaint()


@command("more-threads")
def list_more(page: Page, _: Js) -> None:
    page.listed += 4 * LISTED
    page.repaint()


@command("menu")
def toggle_menu(page: Page, pressed: Js) -> None:
    page.menu = "" if page.menu == pressed.dataset.key else pressed.dataset.key
    page.repaint()


@command("rename")
def rename(page: Page, pressed: Js) -> None:
    page.menu, page.renaming = "", pressed.dataset.key
    page.painter.focus(".thread input")


@command("save-title")
async def save_title(page: Page, form: Js) -> None:
    title, page.renaming = value_of(form, "title").strip(), ""
    page.painter.focus(".thread [aria-current]")
    if page.threads and title and (summary := page.threads.index.find(form.dataset.key)):
        await page.threads.store(summary._replace(title=title))


@command("delete")
async def delete(page: Page, pressed: Js) -> None:
    t, page.menu = page.scene.t, ""
    if not page.threads or not (summary := page.threads.index.find(pressed.dataset.key)):
        return
    undo = button(t("Undo"), "undo-delete", data_key=summary.id)
    toast = notice("toast", t("Deleted “{title}”.", title=summary.title), "", undo)
    page.notify("deleted", toast)
    page.painter.focus("[data-action=undo-delete]")

    def expire() -> None:
        if page.notices.get("deleted") is toast:
            page.notify("deleted", None)

    later(UNDO_SECONDS, expire)
    await page.threads.delete(summary)


@command("undo-delete")
async def undo_delete(page: Page, pressed: Js) -> None:
    page.notify("deleted", None)
    summary = page.threads and page.threads.index.find(pressed.dataset.key)
    if page.threads and summary and summary.deleted > 0:
        await page.threads.store(summary._replace(deleted=0))
        await page.go(Route(summary.line, summary.id))


@command("export-json")
@command("export-markdown")
async def export(page: Page, pressed: Js) -> None:
    page.menu = ""
    page.repaint()
    if not page.threads or not (summary := page.threads.index.find(pressed.dataset.key)):
        return
    try:
        thread = (await page.threads.load(summary.id, summary.line)).thread
    except (Unreadable, StorageFailed, RequestFailed) as error:
        page.complain(NOT_OPENED._replace(said=page.scene.t(str(error))))
        return
    name = summary.title[:60].strip(". ") or "conversation"
    if pressed.dataset.action == "export-json":
        bridge.download(f"{name}.json", exports.to_json(thread, summary.title), "application/json")
    else:
        bridge.download(f"{name}.md", exports.to_markdown(thread, summary.title), "text/markdown")


@command("import")
def choose_imports(page: Page, _: Js) -> None:
    bridge.choose_files("import-files", ".json,application/json", multiple=True)


@command("import-files")
async def import_files(page: Page, files: list[Js]) -> None:
    last = None
    for file in files if page.threads else ():
        try:
            thread, title = exports.from_json(await _text_of(file, page))
        except Unreadable as error:
            page.complain(NOT_IMPORTED._replace(said=page.scene.t(str(error)), advised=file.name))
        else:
            assert page.threads
            last = page.threads.bring_in(thread, title, _line(page))
    if last:
        page.show(last)


async def _text_of(file: Js, page: Page) -> str:
    if file.size > exports.MAX_IMPORT:
        raise Unreadable(page.scene.t("it is larger than {n} MB", n=exports.MAX_IMPORT >> 20))
    try:
        return str((await file.arrayBuffer()).to_bytes(), "utf-8")
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8 text") from None
    except JsException:  # a folder, or a file that has gone
        raise Unreadable("it could not be read") from None


@command("connect")
def connect(page: Page, form: Js) -> None:
    t, url = page.scene.t, agents.parse_url(value_of(form, "url"))
    lines = [line.strip() for line in value_of(form, "headers").splitlines() if line.strip()]
    headers = [_HEADER.fullmatch(line) for line in lines]
    if not url:
        page.scene.complaints["connect"] = t("The URL must begin with http:// or https://.")
    elif None in headers:
        complaint = t("Header line {n} is not “Name: value”.", n=headers.index(None) + 1)
        page.scene.complaints["connect"] = complaint
    else:
        agents.trust(url.href)
        agents.save_headers(url.href, {found[1]: found[2] for found in headers if found})
        js.location.assign(agents.link_with(agent=url.href))
    page.redraw()


@command("trust")
async def trust(page: Page, _: Js) -> None:
    if page.endpoint and not page.threads:
        agents.trust(page.endpoint.home)
        await page.enter()
        page.redraw()
        page.painter.focus("#message")
        await page.load_deferred()


@command("distrust")
def distrust(page: Page, _: Js) -> None:
    js.location.replace(agents.link_with(agent="", dialect=""))


@command("choose-agent")
def choose_agent(page: Page, menu: Js) -> None:
    js.location.assign(agents.link_with(agent=menu.value, dialect=""))


@command("token")
def use_token(page: Page, form: Js) -> None:
    if page.endpoint:
        token = value_of(form, "token").strip()
        agents.save_headers(page.endpoint.home, {"Authorization": f"Bearer {token}"})
        page.notify("token", None)
        page.network.nudge()
        spawn(page.find_pages())
        ending = page.thread.ending
        if page.route.page == "kb":
            spawn(page.knowledge.open())
        elif ending and ending.problem and ending.problem.code == TOKEN_CODE:
            page.act(actions.Retried())
