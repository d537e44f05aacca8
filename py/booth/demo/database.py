"""A SQLite file that migrates itself, and never makes the server's thread wait."""

import asyncio
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Concatenate

from booth.demo.refusals import Refusal
from booth.server import SetupError

LOCK_SECONDS = 5  # how long work waits for a lock that another process holds

type Work[**P, T] = Callable[Concatenate[sqlite3.Connection, P], T]
type Migration = str | Work[[], None]  # an SQL script, or a function


class Database:
    """Each piece of work is one transaction. Reads have their own thread, so that they go on
    while writes wait for a lock."""

    def __init__(self, path: Path, migrations: Sequence[Migration]) -> None:
        self.path = path.resolve()
        _prepare(path, migrations)
        self._reader, self._writer = _Worker(path, "BEGIN"), _Worker(path, "BEGIN IMMEDIATE")

    async def read[**P, T](self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._reader.submit(lambda db: work(db, *args, **kwargs))

    async def write[**P, T](self, work: Work[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Writes happen in the order asked, even if the caller is cancelled meanwhile."""
        return await asyncio.shield(self._writer.submit(lambda db: work(db, *args, **kwargs)))

    def close(self) -> None:
        self._reader.close()
        self._writer.close()


class _Worker:
    def __init__(self, path: Path, begin: str) -> None:
        self._db = sqlite3.connect(path, check_same_thread=False)
        self._db.executescript("PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON")
        self._db.row_factory = sqlite3.Row
        self._begin = begin
        self._thread = ThreadPoolExecutor(1, "booth-sqlite")

    def submit[T](self, work: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        # Counted from now, or each piece of work in the queue would add a wait of its own.
        deadline = time.monotonic() + LOCK_SECONDS

        def run() -> T:
            patience = max(0.05, deadline - time.monotonic())
            try:
                with self._db as db:
                    db.execute(f"PRAGMA busy_timeout = {patience * 1000:.0f}")
                    db.execute(self._begin)
                    return work(db)
            except sqlite3.OperationalError as error:
                if error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise Refusal("locked") from None
                raise

        return asyncio.wrap_future(self._thread.submit(run))

    def close(self) -> None:
        self._thread.shutdown()
        self._db.close()


def _prepare(path: Path, migrations: Sequence[Migration]) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(path, timeout=60)  # another worker may be migrating it
    except (OSError, sqlite3.OperationalError) as error:
        raise SetupError(
            f"Cannot keep the desk's files in {path.parent} ({error})."
            " Name a folder that can be written to with --data."
        ) from None
    try:
        with closing(db):
            db.row_factory = sqlite3.Row
            _migrate(db, migrations)
    except sqlite3.DatabaseError as error:
        raise SetupError(f"Cannot use {path}: {error}") from None


def _migrate(db: sqlite3.Connection, migrations: Sequence[Migration]) -> None:
    """All of the steps that the file lacks, or none."""
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > len(migrations):
        raise sqlite3.DatabaseError(
            f"it is in format {found}, and this Booth reads format {len(migrations)}. "
            "Upgrade Booth, or name another folder with --data."
        )
    db.execute("PRAGMA journal_mode = WAL")
    if found < len(migrations):
        db.autocommit = True  # or `executescript` would commit the transaction that it is in
        db.execute("BEGIN IMMEDIATE")
        (found,) = db.execute("PRAGMA user_version").fetchone()  # again, now under the lock
        for number, step in enumerate(migrations[found:], found + 1):
            if isinstance(step, str):
                db.executescript(step)
            else:
                step(db)
            db.execute(f"PRAGMA user_version = {number}")
        db.execute("COMMIT")


def timestamp(moment: datetime | None = None) -> str:
    """ISO 8601 of one length, so that two compare as text."""
    return (moment or datetime.now(UTC)).isoformat(timespec="milliseconds").replace("+00:00", "Z")
