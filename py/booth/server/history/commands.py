"""`booth feedback` and `booth forget`. Both may run beside a server."""

import shutil
import sys
from contextlib import closing
from pathlib import Path

from booth.server.gateway.disk import folder_of
from booth.server.history import feedback, schema
from booth.server.history.database import Database
from booth.server.history.rows import Rows
from booth.server.limits import Limits
from booth.server.visitors import user_id
from booth.wire.jsontext import dump_json


def print_feedback(data: Path, address: str | None) -> None:
    with closing(_existing(data, address)) as database, database.transaction() as connection:
        for each in feedback.of_all_users(connection):
            sys.stdout.buffer.write(dump_json(each).encode(errors="backslashreplace") + b"\n")
    sys.stdout.flush()


def forget(user: str, data: Path, address: str | None) -> int:
    """Gives the number of conversations that were erased."""
    with closing(_existing(data, address)) as database:
        with database.transaction() as connection:
            rows = Rows(connection, user_id(user), Limits())
            rows.lock()
            count = rows.count(schema.threads, schema.threads.c.last > 0)
            for table in schema.metadata.tables.values():
                rows.remove(table)
        if database.file:  # old pages stay readable in the write-ahead log
            with database.transaction() as connection:
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    for folder in {data, database.file.parent if database.file else data}:
        if (logs := folder_of(folder / "runs", user_id(user))).exists():
            shutil.rmtree(logs)
    return count


def _existing(data: Path, address: str | None) -> Database:
    """A mistyped path must not look like an empty history."""
    return Database(address or data / "history.db", must_exist=True)
