"""Ties the surfaces to the page: their controls, their dialogs, and what is kept of them."""

import json

from booth.a2ui import catalog
from booth.a2ui.board import Board, Subject
from booth.a2ui.components.content import host_of
from booth.a2ui.limits import OverLimit
from booth.a2ui.painter import Setting
from booth.a2ui.stage import Stage
from booth.browser.platform.bridge import Js, by_id, listen, new_id, now, recall, remember
from booth.browser.platform.forms import sync_controls
from booth.browser.platform.intl import BrowserLocale
from booth.browser.shell.composer import message_of
from booth.browser.shell.page import FEATURES, Page
from booth.chat.actions import Sent
from booth.chat.plain_text import words_of
from booth.chat.problems import Problem
from booth.markup import Markup, Node
from booth.shell.registry import Tools
from booth.view.handles import handle_of
from booth.wire.jsontext import dump_json
from booth.wire.messages import UserMessage

ANSWER_FIRST = Problem("The agent has asked you something.", "Answer that first, then press again.")
NOTICE = "a2ui"
_TAB_KEYS = {"ArrowLeft": -1, "ArrowRight": 1}


class Host:
    def __init__(self, page: Page) -> None:
        self._page, self._board = page, Board()
        locale, drawers = BrowserLocale(page.t.language), catalog.catalog_with(FEATURES.components)
        self._setting = Setting(page.t, locale, page.scene.markdown, drawers)
        self._stages: dict[tuple[str, bool], Stage] = {}  # by thread, and whether it is live
        self._fresh: set[str] = set()  # surfaces that this paint has drawn
        FEATURES.before_paint.append(self._follow)
        FEATURES.after_paint.append(self._set_controls)
        FEATURES.handlers |= {
            "a2ui-enter": self._enter,
            "a2ui-press": self._press,
            "a2ui-images": self._load_images,
            "a2ui-report": self._report,
        }
        offer = catalog.offer(FEATURES.components, page.settings.get("a2ui", False))
        FEATURES.tools.append(Tools(lambda _: offer))
        listen(by_id("transcript"), "keydown", _on_key)
        listen(by_id("transcript"), "close", _on_close, capture=True)

    @property
    def _stage(self) -> Stage:
        name, is_live = key = self._page.thread.id, not self._page.preview
        if key not in self._stages:
            for stage in self._stages.values():
                stage.drawn.clear()
            stored = json.loads(recall(f"a2ui {name}", "sessionStorage") or "{}")
            self._stages[key] = Stage(self._setting, stored, is_live)
        return self._stages[key]

    def _follow(self, page: Page) -> None:
        page.scene.revision += self._board.follow(page.thread)

    def draw(self, subject: Subject) -> Node:
        slot = self._board.slot_of(subject, self._page.thread)
        self._fresh.update(handle_of(surface.key) for surface in slot.surfaces)
        return self._stage.draw(slot) or Markup()

    def _set_controls(self, _: Page) -> None:
        """Only of what was just drawn: a row that waits for the next frame has stale values."""
        fresh, self._fresh = self._fresh, set()
        for surface in by_id("transcript").querySelectorAll("[data-surface]") if fresh else ():
            if surface.dataset.surface not in fresh:
                continue
            sync_controls(surface)
            for tick in surface.querySelectorAll("[data-checked]"):
                tick.checked = tick.dataset.checked == "true"
            for dialog in surface.querySelectorAll("dialog:not([open])"):
                dialog.showModal()

    def _store(self) -> None:
        if not (page := self._page).preview:
            remember(f"a2ui {page.thread.id}", dump_json(self._stage.to_json()), "sessionStorage")

    def _changed(self) -> None:
        self._store()
        self._page.transcript.hold_still()
        self._page.redraw()

    def _enter(self, _: Page, field: Js) -> None:
        is_ticked = bool(getattr(field, "checked", False))
        self._stage.enter(_surface_of(field), field.dataset.control, field.value, is_ticked)
        self._changed()

    def _press(self, page: Page, button: Js) -> None:
        stage, surface, dialog = self._stage, _surface_of(button), button.closest("dialog")
        try:
            message = stage.press(surface, button.dataset.control, new_id(), now())
        except OverLimit as refusal:
            page.complain(refusal.problem, NOTICE)
            return
        self._changed()
        if dialog and (message or button.matches("dialog > .i-close")):
            dialog.close()  # before it is removed, so that the focus goes back to its trigger
        if message and self._send(message):
            stage.mark_sent(surface)
            self._store()

    def _send(self, message: UserMessage) -> bool:
        page, thread = self._page, self._page.live
        if any(not question.decision for question in thread.questions):
            page.complain(ANSWER_FIRST, NOTICE)  # a message would decline the question
            return False
        inbox = page.current.inbox if page.current else ()
        waiting = [*thread.queued, *(each.message for each in inbox if isinstance(each, Sent))]
        unanswered = [each["content"] for each in waiting]
        if thread.busy and (latest := thread.timeline.entry(thread.turn)):
            unanswered.append(words_of(latest))
        if message["content"] in unanswered:  # pressed twice
            return False
        page.dismiss(NOTICE)
        page.send(message)
        return True

    def _report(self, _: Page, button: Js) -> None:
        self._send(message_of(button.dataset.report))

    def _load_images(self, page: Page, button: Js) -> None:
        host = host_of(button.dataset.url)
        for url in self._stage.drawn[_surface_of(button)].painter.held:
            if host_of(url) == host:
                page.markdown.allow_image(url)


def _surface_of(element: Js) -> str:
    return str(element.closest("[data-surface]").dataset.surface)


def _on_key(event: Js) -> None:
    step = _TAB_KEYS.get(getattr(event, "key", ""))
    if step and event.target.matches("[data-surface] [role=tab]"):
        tabs = [*event.target.parentElement.children]
        tab = tabs[(tabs.index(event.target) + step) % len(tabs)]
        tab.focus()
        tab.click()


def _on_close(event: Js) -> None:
    """Escape closes a dialog with no click."""
    if close := event.target.querySelector("[data-surface] dialog > .i-close"):
        close.click()
