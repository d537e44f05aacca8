"""Run logs in this process's memory."""

import asyncio
from bisect import bisect_right
from collections import Counter, OrderedDict
from collections.abc import AsyncIterator
from contextlib import suppress
from time import monotonic

from booth.server.errors import Refusal
from booth.server.gateway.frames import ABANDONED, BATCH_BYTES, STOPPED, TOO_LONG, Batch, batches_of
from booth.server.gateway.store import (
    Log,
    Progress,
    RunKey,
    Signal,
    server_is_busy,
    visitor_is_busy,
)
from booth.server.limits import Limits
from booth.wire.sse import Frame

# What the objects around the bytes weigh, so that many tiny logs also meet the limit.
LOG_OVERHEAD = 4096
BATCH_OVERHEAD = 128


class EmbeddedLog:
    def __init__(self, store: EmbeddedStore, key: RunKey) -> None:
        self.key = key
        self.size = 0
        self.batches: list[Batch] = []
        self._store = store
        self._frames = 0
        self._answered = False
        self._settled = False
        self._refusal: Refusal | None = None
        self._sealed = asyncio.Event()
        self._changed = Signal()
        self._last_read = monotonic()

    async def accept(self) -> None:
        self._answered = True
        self._changed.wake()

    async def refuse(self, refused: Refusal) -> None:
        if not self._sealed.is_set():
            # A copy, since the original's traceback holds the whole request.
            self._refusal = Refusal(refused.status, refused.headers, refused.body)
            self._store.charge(self, len(refused.body))
            await self.seal(None)

    async def append(self, batches: list[Batch], settled: bool) -> None:
        if not self._sealed.is_set():
            self._settled = settled
            self._add(batches)
            await self._store.make_room()

    async def seal(self, ending: Frame | None) -> None:
        if self._sealed.is_set():
            return
        if ending is not None and not self._settled:
            self._add(batches_of([ending], self._frames))
        self._sealed.set()
        self._store.retire(self)
        await self.accept()

    async def supervise(self) -> None:
        limits = self._store.limits
        while not self._sealed.is_set():
            if monotonic() - self._last_read > limits.abandoned_seconds:
                await self.seal(ABANDONED)
            # One timer for each run serves all its readers' heartbeats.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._sealed.wait(), limits.heartbeat_seconds)
            self._changed.wake()

    async def progress(self) -> Progress:
        self._last_read = monotonic()
        if not self._answered:
            await self._changed.wait()
        return Progress(self._frames, self._sealed.is_set(), self._answered, self._refusal)

    async def read(self, cursor: int) -> AsyncIterator[bytes]:
        index = bisect_right(self.batches, cursor, key=lambda batch: batch.last)
        while index < len(self.batches) or not self._sealed.is_set():
            if index == len(self.batches):
                await self._changed.wait()
            self._last_read = monotonic()
            ready = bytearray()
            while index < len(self.batches) and len(ready) < BATCH_BYTES:
                batch = self.batches[index]
                ready += batch.after(cursor)
                cursor, index = batch.last, index + 1
            if ready or not self._sealed.is_set():
                yield bytes(ready)

    def _add(self, batches: list[Batch]) -> None:
        self.batches += batches
        self._frames = batches[-1].last
        self._store.charge(self, sum([len(batch.text) + BATCH_OVERHEAD for batch in batches]))
        self._changed.wake()


class EmbeddedStore:
    log_type = EmbeddedLog

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self._size = 0
        self._live: dict[RunKey, EmbeddedLog] = {}
        self._live_by_visitor: Counter[str] = Counter()
        self._sealed: OrderedDict[RunKey, tuple[float, EmbeddedLog]] = OrderedDict()

    async def claim(self, key: RunKey) -> tuple[Log, bool]:
        if known := await self.find(key):
            return known, False
        if self._live_by_visitor[key.visitor] >= self.limits.runs_per_visitor:
            raise visitor_is_busy(self.limits.runs_per_visitor)
        if len(self._live) >= self.limits.runs:
            raise server_is_busy()
        return self._open(key), True

    async def find(self, key: RunKey) -> Log | None:
        self._forget_old()
        return self._sealed[key][1] if key in self._sealed else self._live.get(key)

    async def stop(self, key: RunKey) -> None:
        log = await self.find(key) or self._open(key)
        await log.seal(STOPPED)

    async def check(self) -> None:
        """Memory is always in reach."""

    async def close(self) -> None:
        self._sealed.clear()

    def charge(self, log: EmbeddedLog, size: int) -> None:
        log.size += size
        self._size += size

    def retire(self, log: EmbeddedLog) -> None:
        del self._live[log.key]
        self._live_by_visitor[log.key.visitor] -= 1
        if not self._live_by_visitor[log.key.visitor]:
            del self._live_by_visitor[log.key.visitor]
        self._sealed[log.key] = (monotonic() + self.limits.keep_seconds, log)

    async def make_room(self) -> None:
        if self._size > self.limits.embedded_bytes:
            self._forget_old()
        if self._size > self.limits.embedded_bytes:
            await max(self._live.values(), key=lambda log: log.size).seal(TOO_LONG)

    def _open(self, key: RunKey) -> EmbeddedLog:
        log = self._live[key] = self.log_type(self, key)
        self._live_by_visitor[key.visitor] += 1
        self.charge(log, LOG_OVERHEAD)
        return log

    def _forget_old(self) -> None:
        while self._sealed:
            expires, log = next(iter(self._sealed.values()))
            if expires > monotonic() and self._size <= self.limits.embedded_bytes:
                return
            del self._sealed[log.key]
            self._size -= log.size
            log.batches.clear()  # or a reader who has stopped reading would keep them in memory
