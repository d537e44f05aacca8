"""Recent runs, kept as the text that came. This is all that a closed inspector does."""

import re
from collections.abc import Callable
from typing import NamedTuple

from booth.chat.replay import thread_for
from booth.chat.thread import Thread
from booth.wire.dialects import Dialect

MAX_RUNS = 20
MAX_KEPT = 32 * 2**20  # characters, in all the runs together
MAX_CAPTURE = 64 * 2**20  # bytes of a file
_CHUNK_COST = 64  # what keeping a chunk takes besides its text
_DATA_LINE = re.compile(r"(?:\A\ufeff?|[\r\n])data:")


class Request(NamedTuple):
    url: str
    headers: dict[str, str]
    body: str


class Tape:
    """One run. A capture has no request and no clock, and is one chunk."""

    def __init__(self, name: str, start: Thread, request: Request | None, began: float) -> None:
        self.name, self.request, self.began = name, request, began
        self.start = start.with_run(link="open")
        self.dialect: Dialect | None = None  # a capture's is recognized from its text
        self.chunks: list[str] = []
        self.times: list[float] = []  # of each chunk, in seconds after the request
        self.connections = {0: start.active.cursor}  # by first chunk, the id that each resumed from
        self.size = 0
        self.is_closed = False  # the server ended the response
        self.is_cut = False  # it outgrew the limit, and the rest was not kept

    @property
    def is_rejoined(self) -> bool:
        """It began before this page did, so its first events are missing."""
        return self.connections[0] not in ("", "0")


def captured(name: str, text: str) -> Tape | None:
    """None if the text is no event stream."""
    if not _DATA_LINE.search(text, 0, 2**20):
        return None
    tape = Tape(name, thread_for(None), None, 0)
    tape.chunks, tape.is_closed = [text], True
    return tape


class Recorder:
    """A tap on the wire."""

    def __init__(self, clock: Callable[[], float], on_change: Callable[[], None]) -> None:
        self.tapes: dict[str, Tape] = {}  # by run id, oldest first
        self._clock, self._on_change = clock, on_change
        self._size = 0

    def requested(
        self,
        thread: Thread,
        url: str,
        headers: dict[str, str],
        body: str,
        dialect: Dialect | None = None,
    ) -> None:
        run = thread.active
        if tape := self.tapes.get(run.id):
            tape.connections[len(tape.chunks)] = run.cursor
        else:
            tape = Tape(run.id, thread, Request(url, headers, body), self._clock())
            tape.dialect = dialect
            self.tapes[run.id] = tape
            self._grow(tape, min(len(body), MAX_KEPT // 2))  # attachments leave room for an answer
        self._on_change()

    def chunk(self, run_id: str, text: str) -> None:
        if not (tape := self.tapes.get(run_id)) or tape.is_cut:
            return
        cost = len(text) + _CHUNK_COST
        if tape.size + cost > MAX_KEPT:
            tape.is_cut = True
        else:
            tape.chunks.append(text)
            tape.times.append(self._clock() - tape.began)
            self._grow(tape, cost)
        self._on_change()

    def read(self, run_id: str, text: str, decoded: object) -> None:
        if not text and (tape := self.tapes.get(run_id)):  # only the end of a response is empty
            tape.is_closed = not tape.is_cut
            self._on_change()

    def _grow(self, tape: Tape, size: int) -> None:
        tape.size += size
        self._size += size
        while self._size > MAX_KEPT or len(self.tapes) > MAX_RUNS:
            oldest = next(name for name in self.tapes if name != tape.name)
            self._size -= self.tapes.pop(oldest).size
