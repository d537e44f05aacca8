"""What the canvas shows of the open thread, and what its controls do."""

from collections.abc import Sequence

from booth.browser.platform.bridge import Js, by_id, download, recall, remember
from booth.browser.shell.chat_handlers import copy_from
from booth.browser.shell.page import FEATURES, Page
from booth.canvas.changes import shared_ends
from booth.canvas.document import Document, document_in, text_in
from booth.canvas.drafts import is_agents_turn
from booth.canvas.prediction import Rule, predicted, rules_in
from booth.canvas.versions import Version, versions_of
from booth.chat.items import Entry, Signal
from booth.chat.text import Text
from booth.chat.thread import Thread
from booth.features.canvas.edits import Edits
from booth.features.canvas.view import EDITOR, Sheet, changes, editor, page_of, panel_of
from booth.markup import Markup, Node, h
from booth.shell.registry import Panel
from booth.view.prose import Prose
from booth.view.scene import Throttled

PANEL, DEFAULT_KEY = "canvas", "document"


class Canvas:
    def __init__(self, page: Page) -> None:
        self.page, self.edits = page, Edits(page)
        self._signals: Sequence[Signal] = ()
        self._rules: list[Rule] = []
        self._start_over()
        self._opened_in = recall("canvas open", "sessionStorage")  # a thread's id
        FEATURES.panels[PANEL] = Panel(self._title, PANEL, self._draw, lambda _: self._is_offered)
        FEATURES.before_run.append(self._before_run)
        FEATURES.after_paint.append(self._fill_editor)

    def _start_over(self) -> None:
        self._thread_id, self.key, self.mode = self.page.thread.id, DEFAULT_KEY, "read"
        self.number = 0  # of the version that is shown; 0 follows the latest
        self.replaced: str | None = None  # by Restore, for Undo
        self.document, self.editor_text = Document(""), ""
        self._is_offered = self._was_shown = False
        self._seen = self._history = self._compared = object()
        self._versions: list[Version] = []
        self._coming: Document | None = None
        self._prose, self._changes = Prose(self.page.scene), Throttled[Markup]()

    def follow(self, signals: Sequence[Signal], has_run: bool) -> None:
        """Before each paint. `has_run`: the thread has run since this page opened."""
        page, thread = self.page, self.page.thread
        if thread.id != self._thread_id:
            self._start_over()
        if signals is not self._signals:
            self._signals, self._rules = signals, rules_in(signals)
        if not self.edits.is_typing:
            self.edits.save(page.live.id)
        if (thread := page.thread) is not self._seen:
            self._seen = thread
            self._find_document()
        self._open_or_close(has_run)

    def _before_run(self, _: Page, thread: Thread) -> None:
        self.edits.save(thread.id)
        self.number, self.replaced = 0, None

    def _find_document(self) -> None:
        thread = self.page.thread
        coming = predicted(thread, self._rules)
        keys = [DEFAULT_KEY, *(rule.key for rule in self._rules)]
        found = {key: each for key in keys if (each := document_in(thread.state, key))} | coming
        if draft := self.edits.draft(thread.id):
            self.key = draft.key
        elif DEFAULT_KEY in found:
            self.key = DEFAULT_KEY
        elif found and self.mode != "edit":
            self.key = max(found, key=lambda key: len(found[key].text))
        self._coming, self._is_offered = coming.get(self.key), bool(found or draft)

    def _open_or_close(self, has_run: bool) -> None:
        """It opens by itself once in a conversation, when the agent first writes, and after a
        reload if it was open. It never takes the place of another panel.
        """
        page, thread, panel = self.page, self.page.thread, self.page.shell.panel
        if panel == PANEL and not self._is_offered:
            page.change(panel="")
            self._was_shown = False
        elif self._is_offered and not self._was_shown and not panel:
            before = text_in(thread.states.get(thread.turn), self.key)
            is_written = self._coming or before != text_in(thread.state, self.key)
            if self._opened_in == thread.id or (is_written and has_run):
                page.change(panel=PANEL)
        is_open = page.shell.panel == PANEL
        self._was_shown |= is_open
        if self._is_offered and self._opened_in != (opened_in := thread.id * is_open):
            self._opened_in = opened_in
            remember("canvas open", opened_in, "sessionStorage")

    def _title(self, page: Page) -> str:
        latest = self._coming or document_in(page.thread.state, self.key)
        return (latest and latest.title.strip()) or page.t("Canvas")

    @property
    def editable_text(self) -> str:
        draft = self.edits.draft(self._thread_id)
        return draft.text if draft else text_in(self.page.thread.state, self.key)

    @property
    def versions(self) -> list[Version]:
        thread = self.page.thread
        history = self.key, thread.state, thread.states, thread.forks, thread.streaming
        if history != self._history:
            self._history, self._versions = history, versions_of(thread, self.key)
        blank = document_in(thread.state, self.key) or Document("")
        held = self._versions or [Version(blank, False)]
        if self._coming and self._coming.text != held[-1].document.text:
            return [*self._versions, Version(self._coming, False)]
        return held

    def _draw(self, page: Page) -> tuple[Node | None, ...]:
        thread, versions = page.thread, self.versions
        draft = None if page.preview else self.edits.draft(thread.id)
        mode = "read" if page.preview and self.mode == "edit" else self.mode
        number = self.number if 0 < self.number < len(versions) else len(versions)
        (document, is_by_person), is_latest = versions[number - 1], number == len(versions)
        is_writing = is_latest and bool(self._coming)
        if mode == "edit" or (draft and is_latest and not is_agents_turn(thread)):
            document = document._replace(text=self.editable_text)
        self.document = document
        sheet = Sheet(
            document,
            mode,
            number,
            len(versions),
            is_by_person,
            is_writing,
            is_proposal=not thread.busy,
            has_held_edits=bool(draft) and is_agents_turn(thread),
            has_conflicts=thread.id in self.edits.conflicted,
            can_edit=not page.preview,
            can_undo=self.replaced is not None and not page.preview,
        )
        earlier = versions[number - 2].document.text if number > 1 else ""
        return panel_of(sheet, self._body(sheet, earlier), page.t)

    def _body(self, sheet: Sheet, earlier: str) -> Node:
        page, document, t = self.page, sheet.document, self.page.t
        is_growing = page.thread.streaming and sheet.number == sheet.total
        if sheet.mode == "edit":
            return editor(bool(document.language), t)
        if sheet.mode == "changes":
            if self._compared != (earlier, document):
                self._compared = earlier, document
            drawn = self._changes.get(
                self._compared, lambda: changes(earlier, document), not is_growing
            )
            page.scene.behind |= self._changes.stale
            return page_of(drawn, "changes", t)
        if not document.text:
            return page_of(h("p", t("The document is empty."), class_="hint"), "read", t)
        text = Text.of(document.as_markdown(not is_growing))
        entry = Entry("\0canvas", "assistant", {}, text, streaming=is_growing)
        return page_of(self._prose.draw(entry), "read", t)

    def _fill_editor(self, _: Page) -> None:
        """Replaces only what differs, so that the caret and the scroll position stay."""
        if self.mode != "edit" or not (field := by_id(EDITOR)):
            return
        old, new = field.value, self.document.text
        if old != new:
            head, tail = shared_ends(old, new)
            start, end = _units(old[:head]), _units(old[: len(old) - tail])
            field.setRangeText(new[head : len(new) - tail], start, end, "preserve")
        self.editor_text = field.value

    def put(self, text: str) -> None:
        """Makes this the latest text, as if the person had typed it."""
        self.edits.type(self._thread_id, self.key, self.editable_text, text)
        self.edits.stop_typing(self._thread_id)
        self.number = 0
        self.page.focus(".canvas-page")


def _units(text: str) -> int:
    """Its length as the browser counts it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


@FEATURES.handler("canvas-mode")
def choose_mode(page: Page, pressed: Js) -> None:
    canvas = page.part(Canvas)
    canvas.mode = pressed.dataset.key
    if canvas.mode == "edit":
        canvas.number = 0
        page.focus(f"#{EDITOR}")
    page.repaint()


@FEATURES.handler("canvas-step")
def step(page: Page, pressed: Js) -> None:
    canvas = page.part(Canvas)
    count = len(canvas.versions)
    number = min(canvas.number or count, count) + int(pressed.dataset.step)
    if 1 <= number <= count:
        canvas.number = number % count
        canvas.mode = "read" if canvas.mode == "edit" else canvas.mode
        page.repaint()


@FEATURES.handler("canvas-type")
def type_into(page: Page, field: Js) -> None:
    canvas = page.part(Canvas)
    canvas.edits.type(page.live.id, canvas.key, canvas.editor_text, field.value)
    canvas.editor_text, canvas.replaced = field.value, None


@FEATURES.handler("canvas-save")
def save(page: Page, _: Js) -> None:
    page.part(Canvas).edits.stop_typing(page.live.id)


@FEATURES.handler("canvas-restore")
def restore(page: Page, _: Js) -> None:
    canvas = page.part(Canvas)
    canvas.replaced = canvas.editable_text
    canvas.put(canvas.document.text)


@FEATURES.handler("canvas-undo")
def undo(page: Page, _: Js) -> None:
    canvas = page.part(Canvas)
    if canvas.replaced is not None:
        canvas.put(canvas.replaced)
        canvas.replaced = None


@FEATURES.handler("canvas-dismiss")
def dismiss(page: Page, _: Js) -> None:
    page.part(Canvas).edits.conflicted.discard(page.live.id)
    page.focus(".canvas-modes [aria-pressed=true]")


@FEATURES.handler("canvas-copy")
async def copy(page: Page, pressed: Js) -> None:
    await copy_from(page, pressed, page.part(Canvas).document.text)


@FEATURES.handler("canvas-download")
def save_file(page: Page, _: Js) -> None:
    document = page.part(Canvas).document
    # With a text type, browsers would add ".txt" to the name.
    download(document.file_name, document.text, "application/octet-stream")
