"""What all of a page's runs share: a limit on streams, the wait between attempts, and taps."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import js

from booth.browser.platform.bridge import Js
from booth.chat.thread import Thread
from booth.wire.decode import Decoded
from booth.wire.dialects import Dialect
from booth.wire.events import Event

MAX_STREAMS = 4  # HTTP/1.1 gives a page six connections, and Stop must always get one
BACKOFF = (0.1, 0.3, 0.6, 1, 2, 2, 4, 8)  # seconds; the last repeats


class Tap(Protocol):
    """Watches the wire: the console in debug mode, and the inspector."""

    def requested(
        self, thread: Thread, url: str, headers: dict[str, str], body: str, dialect: Dialect
    ) -> None: ...

    def chunk(self, run_id: str, text: str) -> None:
        """One read from the network. `read` follows, for several at once or for part of one."""

    def read(self, run_id: str, text: str, decoded: Decoded[Event]) -> None:
        """`decoded` is changed after this call: keep the text, not the events."""


class Network:
    def __init__(
        self, ask_for_token: Callable[[], None], ask_for_frame: Callable[[], None]
    ) -> None:
        self.ask_for_token, self.ask_for_frame = ask_for_token, ask_for_frame
        self.before_frame: list[Callable[[], None]] = []  # each folds what its stream has brought
        self.taps: list[Tap] = []
        self.is_flooded = False  # more text has arrived than has been read
        self._streams = asyncio.Semaphore(MAX_STREAMS)
        self._requested = 0
        self._retry_now = asyncio.Event()

    @property
    def has_waiting_streams(self) -> bool:
        return self._requested > MAX_STREAMS

    @asynccontextmanager
    async def stream(self) -> AsyncIterator[None]:
        self._requested += 1
        try:
            async with self._streams:
                yield
        finally:
            self._requested -= 1

    def nudge(self, _: Js = None) -> None:
        """Ends the wait between attempts: the browser is online again, or the tab is in view."""
        self._retry_now.set()
        self._retry_now = asyncio.Event()

    async def pause(self, failures: int) -> int:
        """Gives the count of failures, which does not grow while the browser is offline."""
        online = bool(js.navigator.onLine)
        await self.wait(BACKOFF[min(failures if online else 4, len(BACKOFF) - 1)])
        return failures + online

    async def wait(self, seconds: float) -> None:
        """Or until the next `nudge`."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._retry_now.wait()
