"""Controls of the sidebar and the header."""

import js

from booth.browser.platform import bridge
from booth.browser.platform.bridge import Js, is_narrow, keyed, later, remember
from booth.browser.platform.forms import key_at, value_of
from booth.browser.shell import navigation
from booth.browser.shell.page import FEATURES, Page
from booth.browser.shell.thread_list import ThreadList
from booth.chat.problems import Problem
from booth.shell.registry import Work
from booth.shell.routes import Route
from booth.storage import exports
from booth.storage.archive import Unreadable
from booth.storage.index import UNDO_SECONDS
from booth.view.controls import button, notice

NOT_IMPORTED = Problem("“{advised}” was not imported: {said}", "Choose a JSON export from Booth.")


@FEATURES.handler("new")
async def new_thread(page: Page, _: Js) -> None:
    await navigation.go(page, Route(page.line))
    page.focus("#message")


@FEATURES.handler("sidebar")
def toggle_sidebar(page: Page, pressed: Js) -> None:
    page.change(is_sidebar_toggled=not page.shell.is_sidebar_toggled)
    if not is_narrow():
        remember("sidebar hidden", "yes" * page.shell.is_sidebar_toggled)
    other = "#sidebar" if pressed.closest("#header") else "#header"
    page.focus(f"{other} [data-action=sidebar]")


@FEATURES.handler("panel")
def toggle_panel(page: Page, pressed: Js) -> None:
    name = pressed.dataset.key
    page.update(page.shell.with_panel_toggled(name))
    page.focus(f"{'#panel' if page.shell.panel else '#header'} {keyed('panel', name)}")


@FEATURES.handler("dismiss")
def dismiss(page: Page, pressed: Js) -> None:
    page.dismiss(pressed.dataset.key)
    navigation.focus_chat(page)


@FEATURES.handler("search")
async def search(page: Page, field: Js) -> None:
    page.update(page.shell.with_query(field.value.strip()))
    await page.part(ThreadList).search()


@FEATURES.handler("more-threads")
def list_more(page: Page, _: Js) -> None:
    page.update(page.shell.with_more_listed())


@FEATURES.handler("menu")
def toggle_menu(page: Page, pressed: Js) -> None:
    page.update(page.shell.with_menu_toggled(pressed.dataset.key))
    page.after_next_paint.append(_reveal_menu)


def _reveal_menu() -> None:
    if menu := js.document.querySelector("#sidebar .menu"):
        menu.scrollIntoView(block="nearest")


@FEATURES.handler("rename")
def rename(page: Page, pressed: Js) -> None:
    page.change(menu="", renaming=pressed.dataset.key)
    page.focus(".thread input")
    page.after_next_paint.append(lambda: js.document.execCommand("selectAll"))


@FEATURES.handler("save-title")
def save_title(page: Page, form: Js) -> Work:
    """On Enter, and when the person goes elsewhere."""
    name, title = key_at(form), value_of(form, "title")
    if page.shell.renaming != name:  # Escape was pressed
        return None
    page.typing.forget(form.closest("form"))
    page.change(renaming="")
    if form.closest("form").contains(js.document.activeElement):
        page.focus(keyed("menu", name))
    return page.threads.rename(name, title) if page.threads else None


@FEATURES.handler("delete")
async def delete(page: Page, pressed: Js) -> None:
    page.change(menu="")
    if not page.threads or not (summary := page.threads.index.find(pressed.dataset.key)):
        return
    t, key = page.t, f"deleted {summary.id}"
    undo = button(t("Undo"), "undo-delete", data_key=summary.id)
    toast = notice("toast", t("Deleted “{title}”.", title=summary.title or t("Untitled")), "", undo)
    page.notify(key, toast)
    page.focus(keyed("undo-delete", summary.id))

    def expire() -> None:
        if page.shell.notices.get(key) is toast:
            if js.document.activeElement.matches(keyed("undo-delete", summary.id)):
                navigation.focus_chat(page)
            page.dismiss(key)

    later(UNDO_SECONDS, expire)
    await page.threads.delete(summary)


@FEATURES.handler("undo-delete")
async def undo_delete(page: Page, pressed: Js) -> None:
    page.dismiss(f"deleted {pressed.dataset.key}")
    if page.threads and (summary := await page.threads.undo_delete(pressed.dataset.key)):
        await navigation.go(page, Route(summary.line, summary.id))
    navigation.focus_chat(page)


@FEATURES.handler("export-json")
@FEATURES.handler("export-markdown")
async def export(page: Page, pressed: Js) -> None:
    page.change(menu="")
    page.focus(keyed("menu", pressed.dataset.key))
    if not page.threads or not (summary := page.threads.index.find(pressed.dataset.key)):
        return
    try:
        thread = (await page.threads.load(summary.id, summary.line)).thread
    except navigation.OPENING_ERRORS as error:
        page.complain(navigation.NOT_OPENED._replace(said=page.t(str(error))))
        return
    name = summary.title[:60].strip(". ") or "conversation"
    if pressed.dataset.action == "export-json":
        bridge.download(f"{name}.json", exports.to_json(thread, summary.title), "application/json")
    else:
        bridge.download(f"{name}.md", exports.to_markdown(thread, summary.title), "text/markdown")


@FEATURES.handler("import")
def choose_imports(page: Page, _: Js) -> None:
    bridge.choose_files("import-files", ".json,application/json", multiple=True)


@FEATURES.handler("import-files")
async def import_files(page: Page, files: list[Js]) -> None:
    page.dismiss("files")
    last, refused = None, []
    for file in files if page.threads else ():
        try:
            thread, title = exports.from_json(await _text_of(file, page))
        except Unreadable as error:
            refused.append(NOT_IMPORTED._replace(said=page.t(str(error)), advised=file.name))
        else:
            assert page.threads
            last = page.threads.add_copy(thread, title, page.line, page.site_agent)
    page.complain_of_all(refused, "files")
    if last:
        page.show(last)


async def _text_of(file: Js, page: Page) -> str:
    if file.size > exports.MAX_IMPORT:
        raise Unreadable(page.t("it is larger than {n} MB", n=exports.MAX_IMPORT >> 20))
    try:
        return str(await bridge.read_file(file), "utf-8")
    except UnicodeDecodeError:
        raise Unreadable("it is not UTF-8 text") from None
    except OSError:
        raise Unreadable("it could not be read") from None
