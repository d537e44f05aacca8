"""Run logs in Redis Streams, so that any process can resume or stop any run.

A process appends to all its runs in one call. A reader in that process who keeps up is then handed
the batch directly; any other reads the stream. So nobody sees a frame that Redis does not have.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable
from contextlib import suppress
from itertools import groupby
from time import monotonic
from typing import Any

from redis.asyncio import Redis
from redis.exceptions import RedisError

from booth.server.errors import Refusal, SetupError, refusal
from booth.server.gateway.frames import ABANDONED, BATCH_BYTES, LOST, STOPPED, Batch, unnumbered
from booth.server.gateway.redis_scripts import APPEND, PRELUDE, SCRIPTS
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

logger = logging.getLogger("booth")

LEASE_HEARTBEATS = 3
READ_BATCHES = 16
LAST_PART = 999_999  # of a frame; only the seal follows it
APPEND_PAUSE = 0.004  # seconds between calls, so that under load each serves many runs


async def _reply[T](command: Awaitable[T]) -> T:
    try:
        return await command
    except RedisError as error:
        logger.warning("Redis failed: %s", error)
        message, hint = "The server cannot reach its log of runs.", "Try again in a moment."
        raise refusal(503, message, hint, code="booth.store") from None


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))


class RedisLog:
    def __init__(self, store: RedisStore, key: RunKey) -> None:
        self._store = store
        self._limits = store.limits
        self.name = f"booth:run:{key.visitor}:{key.run}"
        self.stream, self._wake = f"{self.name}:frames", f"{self.name}:wake"
        self._keys = [
            *(self.name, self.stream, f"{self.name}:lease", self._wake),
            *(f"booth:live:{key.visitor}", "booth:live"),
        ]
        self._key = key
        self._unsent: list[Batch] = []
        self._settled = False
        self._sent = asyncio.Event()  # nothing is on its way to Redis
        self._sent.set()
        self._has_gap = False
        self._newest = Batch(0, b"")  # that Redis has taken from this process
        self._before_newest = 0
        self._changed = Signal()
        self._was_read = False  # in this process, since the lease was last renewed

    async def script(self, name: str, *arguments: str | bytes | int) -> Any:
        keep, heartbeat = self._limits.keep_seconds, self._limits.heartbeat_seconds
        times = [_milliseconds(keep), _milliseconds(heartbeat * LEASE_HEARTBEATS)]
        return await _reply(self._store.scripts[name](self._keys, [*times, *arguments]))

    async def accept(self) -> None:
        await self.script("accept")

    async def refuse(self, refused: Refusal) -> None:
        await self.script("refuse", refused.status, json.dumps(refused.headers), refused.body)

    async def append(self, batches: list[Batch], settled: bool) -> None:
        if not self._has_gap:
            self._unsent += batches
            self._settled = settled
            self._sent.clear()
            self._store.send_soon(self)

    def take_unsent(self) -> tuple[list[Batch], bool]:
        batches, self._unsent = self._unsent, []
        if sum([len(batch.text) for batch in batches]) <= BATCH_BYTES:
            batches = [Batch(batches[-1].last, b"".join([batch.text for batch in batches]))]
        return batches, self._settled

    def confirm(self, stored: list[Batch] | None) -> None:
        """Redis's answer to what was taken. After a batch that it lacks, the log cannot go on."""
        if stored:
            # One batch is handed to readers directly. For several, they must read the stream.
            self._before_newest = self._newest.last if len(stored) == 1 else stored[-1].last
            self._newest = stored[-1]
            self._changed.wake()
        else:
            self._has_gap = True
            self._unsent.clear()
        if not self._unsent:
            self._sent.set()

    @property
    def has_unsent(self) -> bool:
        return bool(self._unsent)

    async def seal(self, ending: Frame | None) -> None:
        await self._sent.wait()
        ending = LOST if self._has_gap else ending
        await self.script("seal", unnumbered(ending) if ending else "")

    async def supervise(self) -> None:
        try:
            while not self._has_gap and await self._renew():
                await _reply(self._store.redis.blpop([self._wake], self._limits.heartbeat_seconds))
                self._changed.wake()
        finally:
            self._store.disown(self._key, self)
            self._changed.wake()

    async def progress(self) -> Progress:
        if (progress := await self._visit()).answered:
            return progress
        await self._entries("0-0", 1)
        return await self._visit()

    async def read(self, cursor: int) -> AsyncIterator[bytes]:
        visited = monotonic()
        try:
            while True:
                if cursor == self._newest.last and self._is_written_here():
                    await self._changed.wait()
                    if cursor == self._newest.last and self._is_written_here():
                        yield b""
                elif cursor == self._before_newest < self._newest.last:
                    cursor, text = self._newest
                    yield text
                else:
                    entry, is_mid_frame = f"{cursor}-{LAST_PART}", True
                    while is_mid_frame:
                        cursor, entry, text, sealed = await self._fetch(cursor, entry)
                        if text or not sealed:
                            yield text
                        if sealed:
                            return
                        is_mid_frame = bool(text) and not text.endswith(b"\n\n")
                if self._is_written_here():
                    self._was_read = True
                elif monotonic() - visited > self._limits.heartbeat_seconds / 2:
                    visited = monotonic()
                    await self._visit()
        except Refusal:
            return  # the reader asks again, and is told why

    async def _renew(self) -> bool:
        patience = _milliseconds(self._limits.abandoned_seconds)
        was_read, self._was_read = self._was_read, False
        return bool(await self.script("renew", patience, unnumbered(ABANDONED), int(was_read)))

    def _is_written_here(self) -> bool:
        return self._store.owned.get(self._key) is self

    async def _fetch(self, cursor: int, entry: str) -> tuple[int, str, bytes, bool]:
        """The new cursor and entry, the text up to them, and whether the seal follows."""
        ready, sealed = bytearray(), False
        for entry_id, fields in await self._entries(entry, READ_BATCHES):
            entry = entry_id.decode()
            if not (sealed := not fields[b"text"]):
                batch = Batch(int(entry.partition("-")[0]), fields[b"text"])
                ready += batch.after(cursor)
                cursor = batch.last
        return cursor, entry, bytes(ready), sealed

    async def _visit(self) -> Progress:
        """Counts as somebody coming back, and seals the log if its writer has died."""
        frames, sealed, answered, status, headers, body = await self.script(
            "visit", unnumbered(LOST)
        )
        if frames is None:
            raise refusal(410, "This run has expired.", code="booth.gone")
        refused = Refusal(int(status), json.loads(headers), body) if status else None
        return Progress(int(frames), bool(sealed), bool(answered), refused)

    async def _entries(self, after: str, count: int) -> list[tuple[bytes, dict[bytes, bytes]]]:
        block = _milliseconds(self._limits.heartbeat_seconds)
        streams: Any = await _reply(self._store.redis.xread({self.stream: after}, count, block))
        return streams[0][1] if streams else []


class RedisStore:
    def __init__(self, url: str, limits: Limits) -> None:
        self.limits = limits
        try:
            self.redis: Redis = Redis.from_url(
                url,
                protocol=2,
                max_connections=limits.runs * 8,  # every reader and writer blocks on its own
                socket_connect_timeout=5,
                socket_timeout=limits.heartbeat_seconds + 10,
            )
        except ValueError:
            raise SetupError("Redis's address must be a URL like redis://127.0.0.1:6379") from None
        self.scripts = {
            name: self.redis.register_script(PRELUDE + body) for name, body in SCRIPTS.items()
        }
        self.owned: dict[RunKey, RedisLog] = {}  # the logs that this process writes
        self._append = self.redis.register_script(APPEND)
        self._due: set[RedisLog] = set()
        self._sending: asyncio.Task[None] | None = None

    async def claim(self, key: RunKey) -> tuple[Log, bool]:
        log = RedisLog(self, key)
        verdict = await log.script("claim", self.limits.runs_per_visitor, self.limits.runs)
        if verdict == b"visitor is busy":
            raise visitor_is_busy(self.limits.runs_per_visitor)
        if verdict == b"server is busy":
            raise server_is_busy()
        if verdict == b"new":
            self.owned[key] = log
        return self.owned.get(key, log), verdict == b"new"

    async def find(self, key: RunKey) -> Log | None:
        log = self.owned.get(key) or RedisLog(self, key)
        return log if await _reply(self.redis.exists(log.name)) else None

    async def stop(self, key: RunKey) -> None:
        await RedisLog(self, key).seal(STOPPED)

    async def check(self) -> None:
        await _reply(self.redis.exists("booth:live"))

    async def close(self) -> None:
        await self.redis.aclose()

    def disown(self, key: RunKey, log: RedisLog) -> None:
        if self.owned.get(key) is log:
            del self.owned[key]

    def send_soon(self, log: RedisLog) -> None:
        self._due.add(log)
        if self._sending is None:
            self._sending = asyncio.create_task(self._send())

    async def _send(self) -> None:
        """What arrives during one round trip goes out together in the next."""
        while self._due:
            taken = [(log, *log.take_unsent()) for log in self._due if log.has_unsent]
            self._due.clear()
            logs: list[RedisLog] = []  # one for each batch
            arguments: list[int | bytes] = []
            for log, batches, settled in taken:
                for last, parts in groupby(batches, lambda batch: batch.last):
                    for part, batch in enumerate(parts, 1):
                        logs.append(log)
                        arguments += (last, part, batch.text, int(settled))
            keys = [key for log in logs for key in (log.name, log.stream)]
            lost = set(logs)
            try:
                with suppress(Refusal):
                    lost = {logs[place] for place in await _reply(self._append(keys, arguments))}
            finally:
                for log, batches, _ in taken:
                    log.confirm(None if log in lost else batches)
            await asyncio.sleep(APPEND_PAUSE)
        self._sending = None
