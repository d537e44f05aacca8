"""What all of a page's runs share: a few streams, the wait between attempts, and watchers."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Protocol

import js

from booth.browser.platform.bridge import Js
from booth.chat.thread import Thread
from booth.wire.decode import Decoded
from booth.wire.events import Event

MAX_STREAMS = 4  # HTTP/1.1 gives a page six connections, and Stop must always get one
BACKOFF = (0.1, 0.3, 0.6, 1, 2, 2, 4, 8)  # seconds; the last repeats


class Tap(Protocol):
    """Watches the wire: the console in debug mode, and the inspector."""

    def requested(self, thread: Thread, url: str, headers: dict[str, str], body: str) -> None: ...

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
        self._wanted = 0
        self._may_be_back = asyncio.Event()

    @property
    def is_crowded(self) -> bool:
        return self._wanted > MAX_STREAMS

    @asynccontextmanager
    async def stream(self) -> AsyncIterator[None]:
        self._wanted += 1
        try:
            async with self._streams:
                yield
        finally:
            self._wanted -= 1

    def nudge(self, _: Js = None) -> None:
        """The network, or the person, is back: try now."""
        self._may_be_back.set()
        self._may_be_back = asyncio.Event()

    async def pause(self, failures: int) -> int:
        """Gives the count of failures, which does not grow while the browser is offline."""
        online = bool(js.navigator.onLine)
        with suppress(TimeoutError):
            async with asyncio.timeout(BACKOFF[min(failures if online else 4, len(BACKOFF) - 1)]):
                await self._may_be_back.wait()
        return failures + online
