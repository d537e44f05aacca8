"""The inspector in the page. Closed, it only records; open, it decodes in short slices."""

import asyncio
from time import perf_counter, time

from booth.browser.platform.bridge import Js, by_id, clock_time, listen, spawn
from booth.browser.platform.forms import sync_controls
from booth.browser.shell.page import Page, Preview
from booth.chat.plain_text import words_of
from booth.features.inspector.view.drawer import (
    PANEL,
    VIEWS,
    Drawer,
    banner,
    before_anything,
    drawer,
)
from booth.inspection.masking import masked_text
from booth.inspection.study import Study
from booth.inspection.tapes import Recorder, Tape
from booth.inspection.trace import as_it_looked, without_guessed_questions
from booth.markup import Box, Node

SELECTED = "#panel .row[aria-current]"
SLICE = 0.02  # seconds of decoding at a time
REDRAW_EVERY = 0.2  # seconds, while events keep coming
PLAY_PACE = 0.06  # seconds between two steps
PLAY_STEPS = 300  # a longer run is played several events at a time


class Inspector:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._recorder = Recorder(time, self._on_record)
        self.study: Study | None = None
        self.view = "events"
        self._capture: Tape | None = None
        self._newest: Tape | None = None
        self._position = 0
        self._is_open = self._wants_scroll = False
        self._worker: asyncio.Task[None] | None = None
        self._player: asyncio.Task[None] | None = None
        self._drawn: tuple[int | None, Box] | None = None  # with the position that it shows
        self._content: tuple[object, tuple[Node | None, ...]] | None = None
        self._has_drawn = False
        page.network.taps.append(self._recorder)
        listen(by_id("panel"), "keydown", self._on_key)

    @property
    def position(self) -> int | None:
        """The page drops a preview by itself, when another thread is opened."""
        return self._position if self._page.preview else None

    def draw(self) -> Box:
        if not self._drawn or self._drawn[0] != self.position:
            runs = [(tape.name, _label(tape)) for tape in self._tapes()]
            shown = Drawer(runs, self.study, self.view, self.position, bool(self._player))
            self._drawn = self.position, drawer(shown, self._draw_view(), self._page.t)
            self._has_drawn = True
        return self._drawn[1]

    def before_paint(self) -> None:
        """Follows the panel, which any button may have opened or closed."""
        page = self._page
        if page.preview and self.study:  # the run that it counts may still be growing
            page.preview = page.preview._replace(banner=banner(self.study, self._position, page.t))
        is_open = page.shell.panel == PANEL
        if is_open == self._is_open:
            return
        self._is_open = is_open
        if is_open:
            self._follow_newest()
        else:
            self.go_live()
            self.study = self._capture = self._newest = self._drawn = self._content = None

    def after_paint(self) -> None:
        if not self._has_drawn:
            return
        self._has_drawn, panel = False, by_id("panel")
        sync_controls(panel)
        if self._wants_scroll and (row := panel.querySelector(".row[aria-current]")):
            self._wants_scroll = False
            _bring_into_view(row)

    def changed(self, scroll: bool = False) -> None:
        """After anything that the drawer shows has changed."""
        self._drawn = None
        self._wants_scroll |= scroll
        if self.study and self.study.has_more and not self._worker:
            self._worker = spawn(self._work(0))
        self._page.repaint()

    def choose(self, name: str) -> None:
        if tape := next((each for each in self._tapes() if each.name == name), None):
            self._open(tape)

    async def play_capture(self, tape: Tape) -> None:
        self._capture, self.view = tape, "events"
        self._page.change(panel=PANEL)
        self.before_paint()
        self._open(tape)
        self.travel(0)
        study = self.study
        await self.caught_up()
        if study and study is self.study and self.position == 0:
            self.travel(study.trace.violation or len(study.trace.rows))

    async def caught_up(self) -> None:
        if self._worker:
            await self._worker

    def travel(self, number: int) -> None:
        self._stop_playing()
        self._show(number)

    def go_live(self) -> None:
        self._stop_playing()
        self._page.show_preview(None)
        self.changed()

    def toggle_playing(self) -> None:
        if self._player:
            self._stop_playing()
        elif self.study:
            self._player = spawn(self._play(self.study))
        self.changed()

    def select(self, number: int) -> None:
        assert self.study
        self.study.select(number)
        if self.position is not None:
            self.travel(number)
        self.changed(scroll=True)
        self._page.focus(SELECTED)

    def _on_key(self, event: Js) -> None:
        """The list of events is one stop for Tab, and the arrow keys move within it."""
        step = {"ArrowUp": -1, "ArrowDown": 1}.get(getattr(event, "key", ""))
        if step and self.study and event.target.matches(".inspector .row"):
            event.preventDefault()
            if not event.target.parentElement.querySelector("[aria-current]"):
                self.study.selected = int(event.target.dataset.key)
            self.select(self.study.neighbour(step))

    def _tapes(self) -> list[Tape]:
        """The newest first. The one on show stays, though the recorder may have let it go."""
        held = (
            self._capture,
            *reversed(self._recorder.tapes.values()),
            self.study.tape if self.study else None,
        )
        return [tape for tape in dict.fromkeys(held) if tape]

    def _open(self, tape: Tape) -> None:
        self.study = Study(tape)
        self.go_live()
        self._wants_scroll = True  # to a violation, once it is found

    def _on_record(self) -> None:
        if self._is_open:
            self._follow_newest()
            self._worker = self._worker or spawn(self._work(REDRAW_EVERY / 2))

    def _follow_newest(self) -> None:
        newest = next(reversed(self._recorder.tapes.values()), None)
        if newest and newest is not self._newest:
            self._newest = newest
            if not self._page.preview:
                self._open(newest)

    async def _work(self, delay: float) -> None:
        try:
            await asyncio.sleep(delay)
            drawn = 0.0
            while (study := self.study) and study.has_more:
                deadline = perf_counter() + SLICE
                while study.has_more and perf_counter() < deadline:
                    study.step()
                if deadline - drawn > REDRAW_EVERY:
                    drawn = deadline
                    self.changed()
                await asyncio.sleep(0)
        finally:
            self._worker = None
        self.changed()

    def _draw_view(self) -> tuple[Node | None, ...]:
        if not (study := self.study):
            return ()
        source: object = study, self.view, len(study.tape.connections)
        if self.view != "request":
            pages, counts = [*study.pages.values()], (len(study.trace.rows), len(study.tape.chunks))
            looking = (study.search, study.selected) if self.view == "events" else ()
            source = source, pages, counts, study.has_more, len(study.search.numbers), looking
        if not self._content or self._content[0] != source:
            self._content = source, VIEWS[self.view](study, self._page.t)
        return self._content[1]

    def _show(self, number: int) -> None:
        if not (study := self.study):
            return
        page, trace = self._page, study.trace
        self._position = number = min(number, len(trace.rows))
        is_over = number == len(trace.rows) and not study.tape.request and not trace.has_more
        thread = trace.outcome() if is_over else trace.thread_at(number)
        live = page.threads and page.threads.open.get(thread.id)
        past = as_it_looked(thread, live.thread if live else thread)
        past = past if study.tape.request else without_guessed_questions(past)
        page.show_preview(Preview(past, banner(study, number, page.t), before_anything(page.t)))
        page.transcript.go_to_end()
        study.select(number)
        self.changed(scroll=True)

    async def _play(self, study: Study) -> None:
        rows, at = study.trace.rows, self.position
        self._show(at if at is not None and at < len(rows) else 0)
        while True:
            await asyncio.sleep(PLAY_PACE)
            if self.position is None or self.position >= len(rows):
                break
            self._show(self.position + 1 + len(rows) // PLAY_STEPS)
        self._player = None
        self.changed()

    def _stop_playing(self) -> None:
        if self._player:
            self._player.cancel()
            self._player = None


def _bring_into_view(row: Js) -> None:
    """Not scrollIntoView: on a phone, that also moves the slider from under the finger."""
    rows, height = row.closest(".rows"), row.offsetHeight
    lowest, highest = row.offsetTop + height - rows.clientHeight, row.offsetTop - height
    rows.scrollTop = min(max(rows.scrollTop, lowest), highest)
    if row.matches(":focus"):  # it was pressed, so make room for its details
        body = rows.closest(".body")
        body.scrollTop += rows.getBoundingClientRect().top - body.getBoundingClientRect().top


def _label(tape: Tape) -> str:
    if not tape.request:
        return tape.name
    asked = tape.start.timeline.entry(tape.start.turn)
    clock = clock_time(tape.began)
    said = masked_text(words_of(asked)[:4096], tape.request)[:60] if asked else ""
    return f"{clock} · {said}" if said else clock
