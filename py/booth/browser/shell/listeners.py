"""The page's few delegated listeners. A listener for each element would leak its proxy."""

import js

from booth.browser.platform.bridge import Js, by_id, is_composing, is_narrow, keyed, listen, spawn
from booth.browser.shell import navigation
from booth.browser.shell.page import FEATURES, Page
from booth.shell.routes import Route

# A second click would run an app's action twice, or land on the button that replaced the first.
_NOT_TWICE = """.send, .question .buttons button, .queued button, .prompts button, .ending button,
    [data-function], [data-label], .toast button"""


class Listeners:
    def __init__(self, page: Page) -> None:
        self._page = page
        for kind, handler in (
            ("click", self._on_click),
            ("submit", self._on_submit),
            ("keydown", self._on_key),
            ("change", self._on_change),
            ("input", self._on_input),
            ("focusin", self._on_focus_in),
            ("paste", self._on_paste),
            ("dragover", self._on_drag),
            ("dragleave", self._on_drag),
            ("drop", self._on_drop),
            ("visibilitychange", self._on_visibility),
        ):
            listen(js.document, kind, handler)
        listen(js.window, "pagehide", self._save_all)
        listen(js.window, "online", page.network.nudge)
        listen(js.window, "hashchange", lambda _: spawn(self._follow_address()))
        listen(js.visualViewport, "resize", _fit_above_keyboard)

    async def _follow_address(self) -> None:
        self._save_title()
        await navigation.go(self._page, Route.of(js.location.hash), replace=True)
        navigation.focus_chat(self._page)

    def _on_click(self, event: Js) -> None:
        page, target = self._page, event.target
        if page.shell.menu and not target.closest(".menu, [data-action=menu]"):
            page.change(menu="")
        if page.shell.renaming and not target.closest(".thread form"):
            self._save_title()
        if event.detail > 1 and target.closest(_NOT_TWICE) and target.closest("button"):
            event.preventDefault()
        elif target.id == "app" and page.shell.is_sidebar_toggled:  # the shade, on a phone
            page.handle("sidebar", target)
        elif pressed := target.closest("[data-action]"):
            event.preventDefault()  # a button may stand inside a link
            page.handle(pressed.dataset.action, pressed)
        elif summary := target.closest("details > summary"):
            summary.parentElement.isToggled = True  # read by the DOM patcher
        elif target.id == "composer":
            page.composer.field.focus()
        elif (link := target.closest("#sidebar a")) and link.hash == js.location.hash:
            page.update(page.shell.at(page.shell.route, is_narrow()))

    def _on_submit(self, event: Js) -> None:
        event.preventDefault()
        if name := event.target.getAttribute("data-submit"):
            self._page.handle(name, event.submitter or event.target)

    def _on_focus_in(self, event: Js) -> None:
        if self._page.shell.renaming and not event.target.closest(".thread form"):
            self._save_title()

    def _save_title(self) -> None:
        if form := js.document.querySelector(".thread form"):
            self._page.handle("save-title", form)

    def _on_key(self, event: Js) -> None:
        key = getattr(event, "key", "")  # autofill sends key events with no key
        if key not in ("Enter", "Escape", "Home", "End"):
            return
        target, page = event.target, self._page
        if is_composing(event):
            if key == "Enter" and not event.isComposing:
                event.preventDefault()  # Safari would submit the form with it
        elif key == "Enter" and not event.shiftKey and target.matches("#message, .editor textarea"):
            event.preventDefault()
            target.form.requestSubmit()
        elif key == "Escape":
            self._escape(target)
        elif key in ("Home", "End") and target.id == "scroller":
            event.preventDefault()
            if key == "Home":
                page.transcript.go_to_start(page.thread)
            else:
                page.transcript.go_to_end()

    def _escape(self, target: Js) -> None:
        page, shell = self._page, self._page.shell
        if shell.menu or shell.renaming:
            if form := js.document.querySelector(".thread form"):
                page.typing.forget(form)
            page.change(menu="", renaming="")
            page.focus(keyed("menu", shell.menu or shell.renaming))
        elif target.closest(".editor"):
            page.handle("cancel-edit", target)
        elif shell.typed_command is not None:
            page.change(typed_command=None)
            page.focus("#message")
        elif shell.is_sidebar_toggled and is_narrow():
            page.handle("sidebar", target)
        elif panel := target.closest("#panel"):
            page.handle("panel", panel.querySelector("[data-action=panel]"))

    def _on_input(self, event: Js) -> None:
        if name := event.target.getAttribute("data-input"):
            self._page.handle(name, event.target)

    def _on_change(self, event: Js) -> None:
        target = event.target
        if target.id == "picker":
            self._take_files(target.dataset.purpose, target.files)
        elif name := target.getAttribute("data-change"):
            self._page.handle(name, target)

    def _on_paste(self, event: Js) -> None:
        data = event.clipboardData
        # Cells copied from a spreadsheet come as text and as a picture; the text is what is meant.
        if event.target.id == "message" and data.files.length and not data.getData("text/plain"):
            event.preventDefault()
            self._take_files("attach-files", data.files)

    def _on_drag(self, event: Js) -> None:
        if event.dataTransfer and event.dataTransfer.types.includes("Files"):
            event.preventDefault()
            by_id("main").classList.toggle("dropping", event.type == "dragover")

    def _on_drop(self, event: Js) -> None:
        by_id("main").classList.remove("dropping")
        if event.dataTransfer and event.dataTransfer.files.length:
            event.preventDefault()
            self._take_files("attach-files", event.dataTransfer.files)

    def _take_files(self, purpose: str, chosen: Js) -> None:
        if not (files := list(chosen)):
            return
        if purpose == "attach-files":
            claims = (claim(self._page, files) for claim in FEATURES.file_takers)
            purpose = next(filter(None, claims), purpose)
        self._page.handle(purpose, files)

    def _on_visibility(self, event: Js) -> None:
        if js.document.hidden:
            self._save_all(event)
        else:
            self._page.network.nudge()

    def _save_all(self, _: Js) -> None:
        self._page.composer.save()
        for conversation in self._page.threads.open.values() if self._page.threads else ():
            conversation.save()


def _fit_above_keyboard(_: Js) -> None:
    """iOS lays the keyboard over the page, where other browsers shrink the page."""
    viewport = js.visualViewport
    is_covered = viewport.scale == 1 and viewport.height < js.innerHeight - 1
    by_id("app").style.height = f"{viewport.height}px" if is_covered else ""
    if is_covered:
        js.scrollTo(0, 0)
