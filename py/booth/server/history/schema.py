"""The tables as they are today. A change here needs a migration in migrations/versions.

Every key begins with the owner, so one user's list or search reads only that user's rows.
"""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    Dialect,
    Double,
    Index,
    MetaData,
    Table,
    Text,
    TypeDecorator,
)


class AnyText(TypeDecorator[str]):
    """PostgreSQL refuses NUL, and neither database takes half a surrogate pair."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="backslashreplace").decode()


def _key(name: str, kind: Any = AnyText) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _field(name: str, kind: Any = AnyText) -> Column[Any]:
    return Column(name, kind, nullable=False)


metadata = MetaData()


def _table(name: str, *columns: Column[Any]) -> Table:
    """With a prefix, since a host app may share the database."""
    return Table(f"booth_{name}", metadata, _key("owner"), *columns)


# Each write begins by updating its owner's row, so one user's writes take turns on any worker.
users = _table("users", _field("revision", BigInteger), _field("size", BigInteger))
threads = _table(
    "threads",
    _key("thread"),
    _field("summary"),  # JSON
    _field("revision", BigInteger),  # the owner's, when it last changed
    _field("size", BigInteger),  # of all that erasing it would free
    _field("last", BigInteger),  # the number of its newest record
    _field("run"),  # the id of the run in flight
    Column("log", AnyText),  # that run's name at the gateway, once it has started there
    Column("started", Double),
)
records = _table("records", _key("thread"), _key("number", BigInteger), _field("text"))
words = _table("words", _key("thread"), _key("number", BigInteger), _field("text"))
files = _table("files", _key("thread"), _key("id"), _field("content"))
answers = _table("answers", _key("thread"), _key("message"), _field("run"))
feedback = _table(
    "feedback",
    _key("thread"),
    _key("message"),
    _field("rating"),
    _field("comment"),
    _field("context"),  # JSON: the run, the agent, the question and the answer
    _field("time", Double),
)
shares = _table(
    "shares",
    _key("thread"),
    _key("token"),
    _field("time", Double),
    _field("snapshot"),
)

Index("booth_threads_changed", threads.c.owner, threads.c.revision)
Index("booth_threads_run", threads.c.owner, threads.c.run)
_is_running = threads.c.log.is_not(None)
Index("booth_threads_log", threads.c.log, sqlite_where=_is_running, postgresql_where=_is_running)
Index("booth_files_id", files.c.owner, files.c.id)
Index("booth_shares_token", shares.c.token, unique=True)

CONTENTS = (records, words, files, answers, feedback, shares)  # of a thread
