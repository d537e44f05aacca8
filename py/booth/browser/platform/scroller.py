"""Follows the answer until the reader scrolls away, and moves the window over a long thread."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import js
from pyodide.ffi import create_proxy

from booth.browser.platform.bridge import Js, by_id, listen

AT_END = 40  # pixels
NEAR_EDGE = 800


class Scroller:
    def __init__(self, on_move: Callable[[], None]) -> None:
        self.following = True
        self.is_away = False  # there is more below than the reader can see
        self.near_top = self.near_bottom = False
        self._element, self._content = by_id("scroller"), by_id("transcript")
        self._on_move = on_move
        self._top = 0.0
        listen(self._element, "scroll", self._on_scroll, passive=True)
        # It is told after layout and before paint, so following forces no layout of its own.
        observer = js.ResizeObserver.new(create_proxy(self._on_resize))
        observer.observe(self._content)
        observer.observe(self._element)

    def follow(self) -> None:
        self.following, self.is_away = True, False
        self.near_top = self.near_bottom = False
        self._pin()

    def go_to_top(self) -> None:
        self.following, self._element.scrollTop = False, 0

    @contextmanager
    def holding_place(self) -> Iterator[None]:
        """Rows come and go above the reader. At the very top, browsers would jump."""
        if self.following:
            yield
            self._pin()
            return
        edge = self._element.getBoundingClientRect().top
        rows = [row for row in self._content.children if row.className != "edge"]
        anchor = next((row for row in rows if row.getBoundingClientRect().bottom > edge), None)
        before = anchor.getBoundingClientRect().top if anchor else 0
        yield
        if anchor and anchor.isConnected:
            self._element.scrollTop += anchor.getBoundingClientRect().top - before
        self._top = self._element.scrollTop
        self.near_top = self.near_bottom = False

    def _pin(self) -> None:
        self._element.scrollTop = 2**30
        self._top = self._element.scrollTop

    def _on_resize(self, *_: Js) -> None:
        if self.following:
            self._pin()
        else:
            self._look(self._element.scrollTop)

    def _on_scroll(self, _: Js) -> None:
        top = self._element.scrollTop
        if top != self._top:
            self._look(top)

    def _look(self, top: float) -> None:
        gap = self._element.scrollHeight - self._element.clientHeight - top
        if top < self._top and gap > 2:
            self.following = False
        elif top > self._top and gap < AT_END:
            self.following = True
        self._top = top
        seen = not self.following and gap >= AT_END, top < NEAR_EDGE, gap < NEAR_EDGE
        if seen != (self.is_away, self.near_top, self.near_bottom):
            self.is_away, self.near_top, self.near_bottom = seen
            self._on_move()
