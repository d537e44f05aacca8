"""The transcript in the page: its rows, its scrolling, and what a screen reader hears of it."""

from collections.abc import Callable, Sequence

import js

from booth.browser.platform.bridge import by_id
from booth.browser.platform.dom import Mount
from booth.browser.platform.scroller import Scroller
from booth.browser.platform.selection import SelectionKeeper
from booth.chat.thread import Thread
from booth.markup import Node
from booth.view.scene import Scene
from booth.view.speech import Speech
from booth.view.status import Status
from booth.view.transcript import Transcript
from booth.wire.messages import UserMessage

SPEAK_EVERY = 0.5  # seconds
ANNOUNCED = 12  # lines that the live region keeps


class TranscriptPane:
    def __init__(self, scene: Scene, repaint: Callable[[], None]) -> None:
        self._scene, self._repaint = scene, repaint
        self._mount, self._selection = Mount(by_id("transcript")), SelectionKeeper()
        self._scroller = Scroller(repaint)
        self.start_over(Thread(""))

    def start_over(self, live: Thread) -> None:
        """Another thread is on screen. Speech stays with the live one while a preview is shown."""
        self._view, self._speech = Transcript(self._scene), Speech(live, self._scene.t)
        self._spoken = 0.0, ""
        self._keys: list[str] = []
        self._scroller.following, self._scroller.is_away = True, False
        self._mount.clear()
        by_id("announcer").replaceChildren()

    @property
    def is_away(self) -> bool:
        """There is more below than the reader can see."""
        return self._scroller.is_away or self._view.window.has_newer

    @property
    def is_short(self) -> bool:
        return self._view.window.is_short

    def hold_still(self) -> None:
        """Stops following the answer, so that what the person opened does not scroll away."""
        self._scroller.following = False

    def go_to_end(self) -> None:
        self._view.window.show_end()
        self._scroller.follow()
        self._repaint()

    def go_to_start(self, thread: Thread) -> None:
        self._view.window.show_start(thread.timeline)
        self.hold_still()
        if thread.timeline.last:
            self.show(self.draw(thread, ()), thread)
        self._scroller.go_to_top()
        self._repaint()

    def show_older(self, thread: Thread) -> None:
        self.hold_still()
        self._view.window.show_older(thread.timeline)
        self._repaint()

    def draw(self, thread: Thread, unsent: Sequence[UserMessage]) -> tuple[Node, ...]:
        window, scroller = self._view.window, self._scroller
        wants_older = window.has_older and scroller.near_top and not scroller.following
        if wants_older or (window.is_short and not self._view.is_behind):
            window.show_older(thread.timeline)
        elif window.has_newer and scroller.near_bottom:
            scroller.following = False
            window.show_newer(thread.timeline)
        return self._view.draw(thread, scroller.following, unsent)

    def show(self, nodes: tuple[Node, ...], thread: Thread) -> None:
        if not self._mount.differs_from(nodes):
            return
        window, scroller = self._view.window, self._scroller
        keys = window.keys(thread.timeline, scroller.following)
        has_moved, self._keys = keys[:1] != self._keys[:1], keys
        with self._selection.kept():
            if has_moved or window.has_newer:
                with scroller.holding_place():
                    self._mount.show(nodes)
            else:
                self._mount.show(nodes)

    def speak(self, thread: Thread, status: Status) -> None:
        (last, said), now = self._spoken, self._scene.now
        if status.run != "running" or status.text != said or now - last >= SPEAK_EVERY:
            self._spoken = now, status.text
            for words in self._speech.news(thread, status):
                announce(words)


def announce(words: str) -> None:
    region, line = by_id("announcer"), js.document.createElement("p")
    line.textContent = words
    region.append(line)
    if region.childElementCount > ANNOUNCED:
        region.firstElementChild.remove()
