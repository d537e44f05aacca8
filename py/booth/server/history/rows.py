"""One user's rows. Every query that a route makes goes through here, and so names the owner."""

from time import time
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, and_, case, func, select

from booth.server.errors import refusal
from booth.server.history.database import insert
from booth.server.history.schema import threads, users
from booth.server.limits import MB, Limits

ROW_BYTES = 256  # counted for each row, so that many tiny ones also meet the limit


class Rows:
    def __init__(self, connection: Connection, owner: str, limits: Limits) -> None:
        self.connection, self.owner, self.limits = connection, owner, limits
        self.revision = 0

    def lock(self) -> None:
        """Begins a write. Revisions follow the clock, so they also grow after `booth forget`."""
        now, following = int(time() * 1000), users.c.revision + 1
        new = insert(self.connection, users).values(owner=self.owner, revision=now, size=0)
        later = {"revision": case((following > now, following), else_=now)}
        upsert = new.on_conflict_do_update(index_elements=["owner"], set_=later)
        self.revision = self.connection.execute(upsert.returning(users.c.revision)).scalar_one()

    def where(self, table: Table, *more: ColumnElement[bool], **equal: object) -> Any:
        named = (table.c[name] == value for name, value in equal.items())
        return and_(table.c.owner == self.owner, *named, *more)

    def select(self, table: Table, *columns: Any, **equal: object) -> Any:
        return select(*columns or [table]).where(self.where(table, **equal))

    def first(self, table: Table, *columns: Any, **equal: object) -> Row[Any] | None:
        return self.connection.execute(self.select(table, *columns, **equal).limit(1)).first()

    def count(self, table: Table, *more: ColumnElement[bool], **equal: object) -> int:
        query = select(func.count()).where(self.where(table, *more, **equal))
        return self.connection.execute(query).scalar_one()

    def add(self, table: Table, **values: object) -> int:
        """Gives the size to charge. A row that has this key already stays as it is."""
        new = insert(self.connection, table).values(owner=self.owner, **values)
        added = self.connection.execute(new.on_conflict_do_nothing().returning(_size(table)))
        return sum(added.scalars())

    def remove(self, table: Table, *more: ColumnElement[bool], **equal: object) -> int:
        """Gives the size that is freed."""
        deletion = table.delete().where(self.where(table, *more, **equal))
        return sum(self.connection.execute(deletion.returning(_size(table))).scalars())

    def update(self, thread: str, grown: int = 0, **values: object) -> None:
        """Changes a thread's row, and charges the owner. Refuses growth past the limit."""
        values |= {"size": threads.c.size + grown}
        change = threads.update().where(self.where(threads, thread=thread)).values(values)
        self.connection.execute(change)
        self.charge(grown)

    def charge(self, grown: int) -> None:
        change = users.update().where(self.where(users)).values(size=users.c.size + grown)
        size = self.connection.execute(change.returning(users.c.size)).scalar_one()
        if grown > 0 and size > self.limits.history_bytes:
            message = f"Your conversations fill your {self.limits.history_bytes / MB:,.4g} MB."
            raise refusal(507, message, "Delete some to make room.")


def _size(table: Table) -> Any:
    large = ("text", "content", "snapshot", "comment", "context")
    return sum((func.length(table.c[n]) for n in large if n in table.c), func.abs(ROW_BYTES))
