"""`booth feedback` and `booth forget`. Both may run beside a server."""

import json
import shutil
import sys
from contextlib import closing, suppress
from pathlib import Path

from booth.server.errors import SetupError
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


def forget(user: str, data: Path, address: str | None) -> bool:
    """False if nothing was stored for this user."""
    found, folders = False, {data}
    if address or (data / "history.db").exists():
        with closing(_existing(data, address)) as database:
            found = _erase_rows(database, user_id(user))
            folders.add(database.file.parent if database.file else data)
    else:
        where = f"There is no history in {data}, so no conversation there was erased."
        print(where, "If it is in PostgreSQL, run this again with --database.", file=sys.stderr)
    for logs in (folder_of(each / "runs", user_id(user)) for each in folders):
        if logs.exists():
            shutil.rmtree(logs)
            found = True
    for session in (data / "sessions").glob("*.json"):
        with suppress(FileNotFoundError):  # it has just expired
            if _is_session_of(user, session.read_bytes()):
                session.unlink()
                found = True
    return found


def forget_in_redis(user: str, url: str) -> bool:
    """Run logs and sign-in sessions. False if it had none of this user's."""
    from redis import Redis, RedisError  # an extra

    try:
        with Redis.from_url(url, socket_timeout=5, socket_connect_timeout=5) as redis:
            # The id is percent-encoded, so it holds no wildcard and no further colon.
            keys = [*redis.scan_iter(f"booth:run:{user_id(user)}:*")]
            for key in redis.scan_iter("booth:session:*"):
                if (session := redis.get(key)) and _is_session_of(user, session):
                    keys.append(key)
            return bool(keys and redis.delete(*keys))
    except RedisError, ValueError:
        raise SetupError("Redis does not answer at the address given in --redis.") from None


def _is_session_of(user: str, session: bytes | str) -> bool:
    return str(json.loads(session)["claims"]["sub"]) == user


def _erase_rows(database: Database, owner: str) -> bool:
    with database.transaction() as connection:
        rows = Rows(connection, owner, Limits())
        rows.lock()
        found = bool(rows.count(schema.threads))
        for table in schema.metadata.tables.values():
            rows.remove(table)
    if database.file:  # old pages stay readable in the write-ahead log
        with database.transaction() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return found


def _existing(data: Path, address: str | None) -> Database:
    """A mistyped path must not look like an empty history."""
    return Database(address or data / "history.db", must_exist=True)
