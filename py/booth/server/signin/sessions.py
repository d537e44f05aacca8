"""Where sessions are kept, so that signing out ends one on every worker."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from booth.server.errors import refusal
from booth.server.folders import make_folder


class Sessions(Protocol):
    """A key is a hexadecimal digest, never the cookie itself."""

    async def put(self, key: str, session: bytes, seconds: int) -> None: ...

    async def get(self, key: str) -> bytes | None: ...

    async def delete(self, key: str) -> None: ...

    async def close(self) -> None: ...


class FileSessions:
    """A file for each, dated with the time at which it expires."""

    def __init__(self, folder: Path) -> None:
        make_folder(folder, 0o700)
        self._folder = folder
        self._delete_expired()

    async def put(self, key: str, session: bytes, seconds: int) -> None:
        await asyncio.to_thread(self._delete_expired)
        # Dated before it gets its name, or another worker could delete it as expired.
        draft, expires = self._folder / f"{key}.new", time.time() + seconds
        draft.write_bytes(session)
        os.utime(draft, (expires, expires))
        draft.rename(self._file(key))

    async def get(self, key: str) -> bytes | None:
        with suppress(FileNotFoundError):
            if self._file(key).stat().st_mtime > time.time():
                return self._file(key).read_bytes()
        return None

    async def delete(self, key: str) -> None:
        self._file(key).unlink(missing_ok=True)

    async def close(self) -> None:
        pass

    def _file(self, key: str) -> Path:
        return self._folder / f"{key}.json"

    def _delete_expired(self) -> None:
        for file in self._folder.glob("*.json"):
            with suppress(FileNotFoundError):
                if file.stat().st_mtime < time.time():
                    file.unlink()


class RedisSessions:
    def __init__(self, url: str) -> None:
        from redis.asyncio import Redis  # an extra

        self._redis = Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5)

    async def put(self, key: str, session: bytes, seconds: int) -> None:
        with needing_redis():
            await self._redis.set(f"booth:session:{key}", session, ex=seconds)

    async def get(self, key: str) -> bytes | None:
        with needing_redis():
            session = await self._redis.get(f"booth:session:{key}")
        return session.encode() if isinstance(session, str) else session

    async def delete(self, key: str) -> None:
        with needing_redis():
            await self._redis.delete(f"booth:session:{key}")

    async def close(self) -> None:
        await self._redis.aclose()


@contextmanager
def needing_redis() -> Iterator[None]:
    from redis import RedisError

    try:
        yield
    except RedisError:
        raise refusal(503, "The server cannot reach Redis.", "Try again in a moment.") from None
