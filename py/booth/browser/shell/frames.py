"""The frame loop: however many changes, at most one paint a frame."""

from collections.abc import Callable
from time import perf_counter

import js
from pyodide.ffi import create_proxy

from booth.browser.net.network import Network
from booth.browser.platform.bridge import later

FLOOD_FRAME = 0.15  # seconds between paints, while what they show is already out of date


class FrameLoop:
    def __init__(self, network: Network) -> None:
        self.paint: Callable[[], None] = lambda: None
        self.run = "loading"  # what `<html data-run>` says
        self._network = network
        self._on_frame = create_proxy(self._frame)
        self._is_requested = self._is_ticking = False
        self._painted = 0.0

    def request(self) -> None:
        if not self._is_requested:
            self._is_requested = True
            js.requestAnimationFrame(self._on_frame)
        if not self._is_ticking:
            self._is_ticking = True
            later(1, self._tick)

    def set_run(self, run: str) -> None:
        if run != self.run:
            self.run = js.document.documentElement.dataset.run = run

    def _frame(self, _: float) -> None:
        for fold in self._network.before_frame:
            fold()
        self._is_requested = False
        if self._network.is_flooded and perf_counter() - self._painted < FLOOD_FRAME:
            self.request()
        else:
            self.paint()
            self._painted = perf_counter()

    def _tick(self) -> None:
        """Keeps clocks going, and paints where animation frames have stopped."""
        self._is_ticking = False
        if self._is_requested and js.document.hidden:
            self.paint()
        if self.run != "idle":
            self.request()
