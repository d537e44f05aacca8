"""Run logs in Redis Streams, so that any process can resume or stop any run.

A run has a hash (its progress), a stream (its frames), a lease that its writer renews, and a list
that wakes the writer when the log is sealed. Stream ids are `0-1` for the agent's answer, `N-1`
for a batch that ends with frame N, and `N-2` for the seal.
"""

import asyncio
import json
import logging
from collections.abc import AsyncIterator, Awaitable
from typing import Any, TypeVar

from redis.asyncio import Redis
from redis.exceptions import RedisError

from booth.server.errors import Refusal, SetupError, refusal
from booth.server.gateway.frames import ABANDONED, LOST, STOPPED, Batch, unnumbered
from booth.server.gateway.store import Log, Progress, RunKey, server_is_busy, visitor_is_busy
from booth.server.limits import Limits
from booth.wire.sse import Frame

logger = logging.getLogger("booth")
T = TypeVar("T")

LEASE_HEARTBEATS = 3
READ_BATCHES = 64

PRELUDE = """
local run, frames, lease, wake, visitor_runs, all_runs = unpack(KEYS)
local keep, lease_time = ARGV[1], ARGV[2]
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)
local function field(name) return redis.call('HGET', run, name) end
local function renew()
  redis.call('SET', lease, 1, 'PX', lease_time)
  for _, runs in ipairs({visitor_runs, all_runs}) do
    redis.call('ZADD', runs, now + lease_time, run)
    redis.call('PEXPIRE', runs, lease_time)
  end
  for _, key in ipairs({run, frames}) do redis.call('PEXPIRE', key, keep + lease_time) end
end
local function answer()
  if redis.call('HSETNX', run, 'answered', 1) == 1 then
    redis.call('XADD', frames, '0-1', 'text', '')
    redis.call('PEXPIRE', frames, keep + lease_time)
  end
end
local function seal(ending)
  if field('sealed') then return end
  answer()
  local last = tonumber(field('frames') or 0)
  if ending ~= '' and field('settled') ~= '1' then
    last = last + 1
    redis.call('XADD', frames, last .. '-1', 'text', 'id: ' .. last .. '\\n' .. ending)
  end
  redis.call('XADD', frames, last .. '-2', 'text', '')
  redis.call('HSET', run, 'frames', last, 'sealed', 1)
  redis.call('ZREM', visitor_runs, run)
  redis.call('ZREM', all_runs, run)
  redis.call('RPUSH', wake, 1)
  redis.call('PEXPIRE', wake, lease_time)
  for _, key in ipairs({run, frames}) do redis.call('PEXPIRE', key, keep) end
end
local is_open = field('frames') and not field('sealed')
"""
SCRIPTS = {
    "claim": """
        if field('frames') then return 'known' end
        if redis.call('ZCOUNT', visitor_runs, now, '+inf') >= tonumber(ARGV[3]) then
          return 'visitor is busy'
        end
        if redis.call('ZCOUNT', all_runs, now, '+inf') >= tonumber(ARGV[4]) then
          return 'server is busy'
        end
        redis.call('ZREMRANGEBYSCORE', all_runs, 0, now)
        redis.call('DEL', frames, wake)
        redis.call('HSET', run, 'frames', 0, 'read', now)
        renew()
        return 'new'""",
    "accept": "if is_open then answer() end",
    "refuse": """
        if not is_open then return end
        redis.call('HSET', run, 'status', ARGV[3], 'headers', ARGV[4], 'body', ARGV[5])
        seal('')""",
    "append": """
        if not is_open then return end
        redis.call('XADD', frames, ARGV[3] .. '-1', 'text', ARGV[4])
        redis.call('HSET', run, 'frames', ARGV[3], 'settled', ARGV[5])""",
    "seal": "seal(ARGV[3])",
    "renew": """
        if not is_open then return 0 end
        if now - field('read') > tonumber(ARGV[3]) then seal(ARGV[4]) return 0 end
        renew()
        return 1""",
    "visit": """
        if is_open then
          redis.call('HSET', run, 'read', now)
          if redis.call('EXISTS', lease) == 0 then seal(ARGV[3]) end
        end
        return redis.call('HMGET', run, 'frames', 'sealed', 'answered', 'status', 'headers', 'body')
        """,
}


async def _reply(command: Awaitable[T]) -> T:
    try:
        return await command
    except RedisError as error:
        logger.warning("Redis failed: %s", error)
        message, hint = "The server cannot reach its log of runs.", "Try again in a moment."
        raise refusal(503, message, hint, code="booth.store") from None


def _milliseconds(seconds: float) -> int:
    return max(1, round(seconds * 1000))


class RedisLog:
    def __init__(self, store: "RedisStore", key: RunKey) -> None:
        self._store = store
        self._limits = store.limits
        self.name = f"booth:run:{key.visitor}:{key.run}"
        self._stream, self._wake = f"{self.name}:frames", f"{self.name}:wake"
        self._keys = [
            *(self.name, self._stream, f"{self.name}:lease", self._wake),
            *(f"booth:live:{key.visitor}", "booth:live"),
        ]
        self._unsent: list[Batch] = []
        self._settled = False
        self._sending: asyncio.Task[None] | None = None

    async def script(self, name: str, *arguments: str | bytes | int) -> Any:
        keep, heartbeat = self._limits.keep_seconds, self._limits.heartbeat_seconds
        times = [_milliseconds(keep), _milliseconds(heartbeat * LEASE_HEARTBEATS)]
        return await _reply(self._store.scripts[name](self._keys, [*times, *arguments]))

    async def accept(self) -> None:
        await self.script("accept")

    async def refuse(self, refused: Refusal) -> None:
        await self.script("refuse", refused.status, json.dumps(refused.headers), refused.body)

    async def append(self, batch: Batch, settled: bool) -> None:
        """What arrives during one round trip goes out together in the next."""
        self._unsent.append(batch)
        self._settled = settled
        if self._sending is None:
            self._sending = asyncio.create_task(self._send())
        elif self._sending.done():
            self._sending.result()  # it failed, and the log must not go on past a gap

    async def _send(self) -> None:
        while self._unsent:
            batches, self._unsent = self._unsent, []
            text = b"".join(batch.text for batch in batches)
            await self.script("append", batches[-1].last, text, int(self._settled))
        self._sending = None

    async def seal(self, ending: Frame | None) -> None:
        try:
            if self._sending:
                await asyncio.shield(self._sending)
        except Refusal:
            ending = LOST
        await self.script("seal", unnumbered(ending) if ending else "")

    async def supervise(self) -> None:
        patience = _milliseconds(self._limits.abandoned_seconds)
        while await self.script("renew", patience, unnumbered(ABANDONED)):
            await _reply(self._store.redis.blpop([self._wake], self._limits.heartbeat_seconds))

    async def progress(self) -> Progress:
        if (progress := await self._visit()).answered:
            return progress
        await self._entries("0-0", 1)
        return await self._visit()

    async def read(self, cursor: int) -> AsyncIterator[bytes]:
        clock = asyncio.get_running_loop().time
        visited = clock()
        try:
            while True:
                entries = await self._entries(f"{cursor}-1", READ_BATCHES)
                ready = bytearray()
                sealed = False
                for entry_id, fields in entries:
                    last, kind = map(int, entry_id.split(b"-"))
                    if not (sealed := kind == 2):
                        ready += Batch(last, fields[b"text"]).after(cursor)
                        cursor = last
                if ready or not sealed:
                    yield bytes(ready)
                if sealed:
                    return
                if not entries or clock() - visited > self._limits.heartbeat_seconds:
                    visited = clock()
                    await self._visit()
        except Refusal:
            return  # the reader asks again, and is told why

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
        streams: Any = await _reply(self._store.redis.xread({self._stream: after}, count, block))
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

    async def claim(self, key: RunKey) -> tuple[Log, bool]:
        log = RedisLog(self, key)
        verdict = await log.script("claim", self.limits.runs_per_visitor, self.limits.runs)
        if verdict == b"visitor is busy":
            raise visitor_is_busy(self.limits.runs_per_visitor)
        if verdict == b"server is busy":
            raise server_is_busy()
        return log, verdict == b"new"

    async def find(self, key: RunKey) -> Log | None:
        log = RedisLog(self, key)
        return log if await _reply(self.redis.exists(log.name)) else None

    async def stop(self, key: RunKey) -> None:
        await RedisLog(self, key).seal(STOPPED)

    async def check(self) -> None:
        await _reply(self.redis.exists("booth:live"))

    async def close(self) -> None:
        await self.redis.aclose()
