"""The page's few delegated listeners. A listener for each element would leak its proxy."""

import js

from booth.browser.commands import COMMANDS, run_command
from booth.browser.page import Page
from booth.browser.platform.bridge import Js, by_id, is_composing, listen, spawn
from booth.browser.routes import Route

# Pressing one of these puts another button under the pointer: Stop for Send, or the next Allow.
_NOT_TWICE = ".send, .question .buttons button, .queued button, .prompts button, .ending button"


class Listeners:
    def __init__(self, page: Page) -> None:
        self._page = page
        for kind, handler in (
            ("click", self._on_click),
            ("submit", self._on_submit),
            ("keydown", self._on_key),
            ("change", self._on_change),
            ("paste", self._on_paste),
            ("dragover", self._on_drag),
            ("dragleave", self._on_drag),
            ("drop", self._on_drop),
            ("visibilitychange", self._on_visibility),
        ):
            listen(js.document, kind, handler)
        for region in ("sidebar", "panel"):
            listen(by_id(region), "input", self._on_input)
        listen(js.window, "pagehide", self._save_all)
        listen(js.window, "online", page.network.nudge)
        listen(js.window, "hashchange", lambda _: spawn(page.go(Route.of(js.location.hash), True)))
        listen(js.visualViewport, "resize", _fit_above_keyboard)

    def _on_click(self, event: Js) -> None:
        page, pressed = self._page, event.target.closest("[data-action]")
        if page.menu and not event.target.closest(".menu, [data-action=menu]"):
            page.menu = ""
            page.repaint()
        if event.detail > 1 and event.target.closest(_NOT_TWICE):
            event.preventDefault()
        elif (
            event.target.id == "app" and page.is_sidebar_toggled
        ):  # the shade beside it, on a phone
            run_command("sidebar", page, event.target)
        elif pressed:
            event.preventDefault()  # a button may stand inside a link
            run_command(pressed.dataset.action, page, pressed)
        elif event.target.id == "composer":
            page.composer.field.focus()
        elif (link := event.target.closest("#sidebar a")) and link.hash == js.location.hash:
            page.is_sidebar_toggled &= js.innerWidth > 900
            page.repaint()

    def _on_submit(self, event: Js) -> None:
        event.preventDefault()
        if name := event.target.getAttribute("data-submit"):
            run_command(name, self._page, event.target)

    def _on_key(self, event: Js) -> None:
        key = getattr(event, "key", "")  # autofill sends key events with no key
        if key not in ("Enter", "Escape", "Home", "End"):
            return
        target, painter = event.target, self._page.painter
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
            (painter.go_to_start if key == "Home" else painter.go_to_end)()

    def _escape(self, target: Js) -> None:
        page = self._page
        if page.menu or page.renaming:
            name, page.menu, page.renaming = page.menu or page.renaming, "", ""
            page.painter.focus(f'[data-action=menu][data-key="{js.CSS.escape(name)}"]')
        elif page.scene.editing:
            run_command("cancel-edit", page, target)
        elif page.is_sidebar_toggled and js.innerWidth <= 900:
            run_command("sidebar", page, target)
        elif panel := target.closest("#panel"):
            run_command("panel", page, panel.querySelector("[data-action=panel]"))

    def _on_input(self, event: Js) -> None:
        if name := event.target.getAttribute("data-input"):
            run_command(name, self._page, event.target)

    def _on_change(self, event: Js) -> None:
        target = event.target
        if target.id == "picker":
            self._take_files(target.dataset.purpose, target.files)
        elif name := target.getAttribute("data-change"):
            run_command(name, self._page, target)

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
        page, files = self._page, list(chosen)
        if purpose == "attach-files" and page.route.page == "kb":
            purpose = "upload-files"
        elif purpose == "attach-files" and files and files[0].name.lower().endswith(".sse"):
            purpose = "play-capture"
        if files and purpose in COMMANDS:
            run_command(purpose, page, files)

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
