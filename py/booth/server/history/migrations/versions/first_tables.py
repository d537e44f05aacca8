"""The first tables."""

from typing import Any

from alembic import op
from sqlalchemy import BigInteger, Column, Double, Text, text

revision = "1"
down_revision = None


def _table(name: str, keys: dict[str, Any], fields: dict[str, Any], *more: Column[Any]) -> None:
    keys = {"owner": Text, **keys}
    op.create_table(
        f"booth_{name}",
        *(Column(n, kind, primary_key=True, autoincrement=False) for n, kind in keys.items()),
        *(Column(n, kind, nullable=False) for n, kind in fields.items()),
        *more,
    )


def upgrade() -> None:
    number, thread = BigInteger, {"thread": Text}
    _table("users", {}, {"revision": number, "size": number})
    state = {"summary": Text, "revision": number, "size": number, "last": number, "run": Text}
    _table("threads", thread, state, Column("log", Text), Column("started", Double))
    _table("records", thread | {"number": number}, {"text": Text})
    _table("words", thread | {"number": number}, {"text": Text})
    _table("files", thread | {"id": Text}, {"content": Text})
    _table("answers", thread | {"message": Text}, {"run": Text})
    verdict = {"rating": Text, "comment": Text, "context": Text, "time": Double}
    _table("feedback", thread | {"message": Text}, verdict)
    _table("shares", thread | {"token": Text}, {"time": Double, "snapshot": Text})

    running = text("log IS NOT NULL")
    op.create_index("booth_threads_changed", "booth_threads", ["owner", "revision"])
    op.create_index("booth_threads_run", "booth_threads", ["owner", "run"])
    op.create_index(
        "booth_threads_log",
        "booth_threads",
        ["log"],
        sqlite_where=running,
        postgresql_where=running,
    )
    op.create_index("booth_files_id", "booth_files", ["owner", "id"])
    op.create_index("booth_shares_token", "booth_shares", ["token"], unique=True)
