"""Read-only links to a snapshot of a conversation."""

import secrets
from time import time

from sqlalchemy import Connection, select

from booth.chat import history
from booth.chat.plain_text import title_of
from booth.chat.thread import Thread
from booth.server.errors import refusal
from booth.server.history import threads
from booth.server.history.rows import Rows
from booth.server.history.schema import shares
from booth.server.limits import Limits
from booth.storage import exports
from booth.wire.tolerance import JsonObject

MAX_LINKS = 20  # to one conversation


def snapshot_of(thread: Thread) -> str:
    """An export of the version on screen: no other version, state, question or queued message."""
    items = [*exports.at_rest(thread).timeline.forward()]
    shown = history.rebuild(Thread("shared"), items)
    # Not the stored title, which may be a first message that has since been edited away.
    return exports.to_json(shown, title_of(shown))


def create(rows: Rows, thread: str, snapshot: str) -> None:
    if not (summary := threads.summary_of(rows, thread)) or summary.deleted:
        raise refusal(404, "The server does not have this conversation.")
    if rows.count(shares, thread=thread) >= MAX_LINKS:
        raise refusal(400, f"A conversation can have {MAX_LINKS} links.", "Revoke one first.")
    token = secrets.token_urlsafe(24)
    rows.update(
        thread, rows.add(shares, thread=thread, token=token, time=time(), snapshot=snapshot)
    )


def listed(rows: Rows, thread: str) -> list[JsonObject]:
    query = rows.select(shares, shares.c.token, shares.c.time, thread=thread)
    return [row._asdict() for row in rows.connection.execute(query.order_by(shares.c.time.desc()))]


def revoke(rows: Rows, thread: str, token: str) -> None:
    rows.update(thread, -rows.remove(shares, thread=thread, token=token))


def open_link(connection: Connection, token: str, limits: Limits) -> str:
    """The one query that is not the owner's: the token is the permission."""
    if share := connection.execute(select(shares).where(shares.c.token == token)).first():
        rows = Rows(connection, share.owner, limits)
        if (summary := threads.summary_of(rows, share.thread)) and not summary.deleted:
            return threads.with_files(rows, share.snapshot)
    raise refusal(404, "This link was revoked, or never existed.")
