"""Opens the database, brings its tables up to date, and runs queries off the event loop."""

import asyncio
import logging
import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Table, create_engine, event, inspect, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from booth.server.errors import SetupError, refusal
from booth.server.folders import make_folder

logger = logging.getLogger("booth")

VERSION = 1  # the newest migration
CONNECTIONS = 8
MIGRATION_LOCK = 0x626F6F7468  # "booth"

type Address = str | os.PathLike[str]  # a URL, or the path of a SQLite file


class Database:
    def __init__(self, address: Address, must_exist: bool = False) -> None:
        url = _url(address)
        self.file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self._engine = create_engine(
            url,
            pool_size=CONNECTIONS,
            pool_pre_ping=not self.file,
            hide_parameters=True,  # an error's text must not hold what people wrote
            connect_args={"timeout": 30} if self.file else {"connect_timeout": 10},
        )
        self._threads = ThreadPoolExecutor(CONNECTIONS, "booth-history")
        # SQLite has one writer, and the others would sleep and try again.
        self._writer = threading.Lock() if self.file else nullcontext()
        if self.file:
            event.listen(self._engine, "connect", _configure_sqlite)
        try:
            if self.file and not self.file.exists():
                if must_exist:
                    raise SetupError(f"There is no history at {self.file}")
                make_folder(self.file.parent)
                self.file.touch(0o600)
            self._migrate()
        except (DBAPIError, OSError) as error:
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise SetupError(f"Cannot open the history's database: {cause}") from None
        finally:
            self._engine.dispose()  # a host app may fork its workers after this

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._writer, self._engine.begin() as connection:
            yield connection

    async def read[T](self, work: Callable[[Connection], T]) -> T:
        return await self._run(self._engine.connect, work)

    async def write[T](self, work: Callable[[Connection], T]) -> T:
        return await self._run(self.transaction, work)

    def close(self) -> None:
        self._engine.dispose()

    async def _run[T](self, connect: Callable[[], Any], work: Callable[[Connection], T]) -> T:
        def run() -> T:
            with connect() as connection:
                return work(connection)

        try:
            return await asyncio.get_running_loop().run_in_executor(self._threads, run)
        except DBAPIError as error:
            logger.warning("The history's database failed: %s", str(error.orig).partition("\n")[0])
            message, hint = "The server cannot reach its database.", "Try again in a moment."
            raise refusal(503, message, hint, code="booth.store") from None

    def _migrate(self) -> None:
        with self.transaction() as connection:
            # Workers start together.
            lock = f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})"
            connection.exec_driver_sql("BEGIN IMMEDIATE" if self.file else lock)
            version = 0
            if inspect(connection).has_table("booth_version"):
                version = int(connection.scalar(text("SELECT version_num FROM booth_version")) or 0)
            if version > VERSION:
                raise SetupError(f"A newer Booth wrote the history's database (version {version}).")
            if version < VERSION:
                from alembic import command, config  # slow to import

                setup = config.Config(attributes={"connection": connection})
                folder = str(Path(__file__).with_name("migrations")).replace("%", "%%")
                setup.set_main_option("script_location", folder)
                command.upgrade(setup, str(VERSION))


def insert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """One that has `on_conflict_do_…`."""
    return (sqlite if connection.dialect.name == "sqlite" else postgresql).insert(table)  # type: ignore[no-any-return]


def _url(address: Address) -> URL:
    wrong = SetupError("The database must be a file, or a URL like postgresql://user@host/name")
    if not isinstance(address, str) or "://" not in address:
        return URL.create("sqlite", database=os.path.abspath(address))
    try:
        url = make_url(address)
    except ArgumentError, ValueError:
        raise wrong from None
    if url.get_backend_name() == "sqlite" and url.database not in (None, "", ":memory:"):
        return _url(Path(url.database or ""))
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise wrong
    if not find_spec("psycopg"):
        raise SetupError("PostgreSQL needs an extra. In Booth's folder: pip install '.[postgres]'")
    return url.set(drivername="postgresql+psycopg")


def _configure_sqlite(connection: Any, _: object) -> None:
    connection.execute("PRAGMA journal_mode = WAL")
    connection.execute("PRAGMA secure_delete = ON")
