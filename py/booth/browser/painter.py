"""The frame loop: however many changes, at most one paint a frame."""

import asyncio
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING

import js
from pyodide.ffi import create_proxy

from booth.browser.platform.bridge import by_id, later, now
from booth.browser.platform.dom import Mount
from booth.browser.platform.scroller import Scroller
from booth.browser.platform.selection import SelectionKeeper
from booth.browser.surroundings import Surroundings
from booth.chat.actions import Sent
from booth.chat.thread import Thread
from booth.markup import Node
from booth.view.speech import Speech
from booth.view.status import Status, status_line, status_of
from booth.view.transcript import Transcript

if TYPE_CHECKING:
    from booth.browser.page import Page

BUDGET = 0.022  # seconds of drawing in a frame, which leaves room for the browser's own work
FLOOD_FRAME = 0.15  # seconds between paints, while what they show is already out of date
HURRY = 0.3  # seconds
SPEAK_EVERY = 0.5  # seconds
ANNOUNCED = 12  # lines that the live region keeps


class Painter:
    def __init__(self, page: Page) -> None:
        self._page = page
        self._transcript, self._status = Mount(by_id("transcript")), Mount(by_id("status"))
        self._surroundings = Surroundings(page)
        self._selection = SelectionKeeper()
        self.scroller = Scroller(self.request)
        self._on_frame = create_proxy(self._frame)
        self._is_requested = self._is_ticking = False
        self._run = "loading"
        self._painted = 0.0
        self._answered: asyncio.Event | None = None
        self._focus = ""
        self.start_over()

    def start_over(self) -> None:
        """Another thread is on screen."""
        self._view = Transcript(self._page.scene)
        self._speech = Speech(self._live, self._page.scene.t)
        self._spoken = 0.0, ""
        self._keys: list[str] = []
        self.scroller.following, self.scroller.is_away = True, False
        if self._page.is_ready:
            self._transcript.show(())
            by_id("announcer").replaceChildren()

    @property
    def _live(self) -> Thread:
        """Status and speech stay with the real thread while a preview is shown."""
        page = self._page
        return page.current.thread if page.current else Thread("")

    async def hurry(self) -> None:
        """A message that waited for the start gets its answer begun before the rest is drawn."""
        if not self._live.streaming:
            return
        self._answered = asyncio.Event()
        with suppress(TimeoutError):
            async with asyncio.timeout(HURRY):
                await self._answered.wait()
        self._answered = None
        self.request()

    def go_to_end(self) -> None:
        self._view.window.show_end()
        self.scroller.follow()
        self.request()

    def go_to_start(self) -> None:
        self._view.window.show_start(self._page.thread.timeline)
        self.scroller.following = False
        self._paint()
        self.scroller.go_to_top()

    def show_older(self) -> None:
        self.scroller.following = False
        self._view.window.show_older(self._page.thread.timeline)
        self.request()

    def focus(self, selector: str) -> None:
        """After the next paint, which may be what makes the element."""
        self._focus = selector
        self.request()

    def request(self) -> None:
        if self._run in ("idle", "waiting") and (run := self._status_now().run) == "running":
            self._set_run(run)  # at once: a script must never see idle after Enter
        if not self._is_requested:
            self._is_requested = True
            js.requestAnimationFrame(self._on_frame)
        if not self._is_ticking:
            self._is_ticking = True
            later(1, self._tick)

    def _frame(self, _: float) -> None:
        for fold in self._page.network.before_frame:
            fold()
        self._is_requested = False
        if self._page.network.is_flooded and perf_counter() - self._painted < FLOOD_FRAME:
            self.request()
        else:
            self._paint()

    def _tick(self) -> None:
        """Keeps clocks going, and paints where animation frames have stopped."""
        self._is_ticking = False
        if self._is_requested and js.document.hidden:
            self._paint()
        if self._run != "idle":
            self._is_ticking = True
            later(1, self._tick)
            self.request()

    def _status_now(self) -> Status:
        page = self._page
        status = status_of(self._live, now(), page.scene.t)
        if not self._live.busy and page.current and page.current.inbox:
            return Status("running", page.scene.t("Connecting…"))
        return status

    def _paint(self) -> None:
        page, scene = self._page, self._page.scene
        if not page.is_ready:
            return
        thread, status = page.thread, self._status_now()
        page.extension.before_paint(thread)
        scene.now, scene.behind, scene.deadline = now(), False, perf_counter() + BUDGET
        self._paint_transcript(thread)
        clock = int(scene.now - status.since) if status.since else 0
        self._status.draw((status, clock), lambda: status_line(status, scene.now, scene.t))
        is_away = self.scroller.is_away or self._view.window.has_newer
        if not self._answered:
            self._surroundings.paint(is_away)
        elif thread.timeline.last is not thread.timeline.items.get(thread.turn):
            self._answered.set()
        self._speak(self._live, status)
        if self._focus:
            if element := js.document.querySelector(self._focus):
                element.focus()
            self._focus = ""
        self._painted = perf_counter()
        if scene.behind or self._view.window.is_short:
            self.request()
        is_whole = not scene.behind and not self._answered
        if is_whole or status.run not in ("idle", "waiting") or js.document.hidden:
            self._set_run(status.run)  # idle only once all of the answer is in the page

    def _paint_transcript(self, thread: Thread) -> None:
        page, window, scroller = self._page, self._view.window, self.scroller
        wants_older = window.has_older and scroller.near_top and not scroller.following
        if wants_older or (window.is_short and not self._view.is_behind):
            window.show_older(thread.timeline)
        elif window.has_newer and scroller.near_bottom:
            scroller.following = False
            window.show_newer(thread.timeline)
        inbox = page.current.inbox if page.current else ()
        unsent = [action.message for action in inbox if isinstance(action, Sent)]
        nodes: tuple[Node, ...] = self._view.draw(thread, scroller.following, unsent)
        nodes = nodes or (self._surroundings.opening(),)
        if not self._transcript.differs_from(nodes):
            return
        keys = window.keys(thread.timeline, scroller.following)
        has_moved, self._keys = keys[:1] != self._keys[:1], keys
        with self._selection.kept():
            if has_moved or window.has_newer:
                with scroller.holding_place():
                    self._transcript.show(nodes)
            else:
                self._transcript.show(nodes)

    def _speak(self, thread: Thread, status: Status) -> None:
        at, moment = self._page.scene.now, status.text
        if (
            status.run == "running"
            and moment == self._spoken[1]
            and at - self._spoken[0] < SPEAK_EVERY
        ):
            return
        self._spoken = at, moment
        for words in self._speech.news(thread, status):
            self.announce(words)

    def announce(self, words: str) -> None:
        region, line = by_id("announcer"), js.document.createElement("p")
        line.textContent = words
        region.append(line)
        if region.childElementCount > ANNOUNCED:
            region.firstElementChild.remove()

    def _set_run(self, run: str) -> None:
        if run != self._run:
            self._run = js.document.documentElement.dataset.run = run
