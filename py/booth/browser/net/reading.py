"""A response body as text: the native stream, through the native decoder."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic

import js
from pyodide.ffi import JsException, create_proxy

from booth.browser.platform.bridge import Js, later, spawn

SMALL_TEXT = 2**14  # characters that may wait for the next frame, and are then folded together
MAX_WAIT = 0.1  # seconds that they wait where no frame comes, as in a hidden tab
SLICE = 2**17  # characters in one delivery, which is well under 50 ms of work
BACKLOG = 2**22  # characters; past that, the network waits for the page
HEARTBEAT = 2  # seconds


class TextBody:
    """The text is piped to it: an await for each of 200 reads a second would cost too much."""

    def __init__(self, body: Js, on_chunk: Callable[[str], None] | None = None) -> None:
        self._on_chunk = on_chunk
        self.last_read = monotonic()
        self.was_cut = False
        self._pieces: deque[str] = deque()
        self._start = 0  # in the first piece, which is not copied until it is taken
        self._size = 0
        self._ended = self._has_timer = False
        self._delivered = 0.0
        self._has_room = asyncio.Event()  # the pipe waits for this while the backlog is full
        self._waiter: asyncio.Future[None] | None = None
        self._beat = later(HEARTBEAT, self._on_beat)
        spawn(self._pipe(body))

    @property
    def is_spent(self) -> bool:
        return self._ended and not self._pieces

    @property
    def has_backlog(self) -> bool:
        return bool(self._pieces)

    async def next(self) -> str:
        """The next text; an empty one every few seconds, so that the caller can see silence."""
        if self._pieces:
            await asyncio.sleep(0)  # lets the page paint, and the person type
        elif not self._ended:
            self._waiter = asyncio.get_event_loop().create_future()
            await self._waiter
        return self._slice()

    def take_if_small(self) -> str:
        """The next text at once, if it is little enough to fold within a frame."""
        return self._slice() if 0 < self._size < SMALL_TEXT else ""

    def wake(self) -> None:
        if self._waiter and not self._waiter.done():
            self._waiter.set_result(None)

    def _slice(self) -> str:
        taken, room = [], SLICE
        while self._pieces and room:
            taken.append(self._pieces[0][self._start : self._start + room])
            room -= len(taken[-1])
            self._start += len(taken[-1])
            if self._start == len(self._pieces[0]):
                self._pieces.popleft()
                self._start = 0
        self._size -= SLICE - room
        self._delivered = monotonic() if taken else 0
        if self._size < BACKLOG:
            self._has_room.set()
        return "".join(taken)

    def close(self) -> None:
        """Abort the request too: that is what ends the pipe."""
        self._beat.cancel()
        self._size = 0
        self._has_room.set()

    async def _pipe(self, body: Js) -> None:
        take = create_proxy(self._take)
        try:
            text = body.pipeThrough(js.TextDecoderStream.new())
            await text.pipeTo(js.WritableStream.new(write=take))
        except JsException:
            self.was_cut = True
        take.destroy()
        self._ended = True
        self.wake()

    def _take(self, text: str, _: Js) -> Js:
        if self._on_chunk:
            self._on_chunk(text)
        self._pieces.append(text)
        self._size += len(text)
        self.last_read = monotonic()
        wait = self._delivered + MAX_WAIT - self.last_read
        # Not only by timer: a hidden tab's timers may be a minute late.
        if wait <= 0 or self._size >= SMALL_TEXT:
            self.wake()
        elif not self._has_timer:
            self._has_timer = True
            later(wait, self._on_timer)
        if self._size < BACKLOG:
            return None
        self._has_room.clear()
        return self._has_room.wait()

    def _on_timer(self) -> None:
        self._has_timer = False
        if self._pieces:
            self.wake()

    def _on_beat(self) -> None:
        self._beat = later(HEARTBEAT, self._on_beat)
        self.wake()
