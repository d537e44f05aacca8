"""What people thought of an answer."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from time import time
from typing import Annotated, Literal
from urllib.parse import unquote

from pydantic import StringConstraints
from sqlalchemy import Connection, select
from typing_extensions import TypedDict

from booth.chat.items import Entry
from booth.chat.plain_text import words_of
from booth.chat.thread import Thread
from booth.server.errors import refusal
from booth.server.history import threads
from booth.server.history.rows import Rows
from booth.server.history.schema import answers, feedback
from booth.storage.sync import MAX_COMMENT, Name
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import JsonObject


class Verdict(TypedDict):
    message: Name
    rating: Literal["good", "bad", ""]  # empty takes it back
    comment: Annotated[str, StringConstraints(max_length=MAX_COMMENT)]


def put(rows: Rows, thread_id: str, thread: Thread, verdict: Verdict) -> None:
    """With the question and the answer as they stand, since an edit may set them aside."""
    key, summary = verdict["message"], threads.summary_of(rows, thread_id)
    answer = thread.timeline.entry(key)
    if not summary or summary.deleted < 0 or not answer or answer.role != "assistant":
        raise refusal(404, "The server does not have this answer.")
    grown = -rows.remove(feedback, thread=thread_id, message=key)
    if verdict["rating"]:
        before = thread.timeline.backward(key)
        asked = next((it for it in before if isinstance(it, Entry) and it.role == "user"), None)
        run = rows.first(answers, answers.c.run, thread=thread_id, message=key)
        context = {
            "run": run[0] if run else None,
            "agent": summary.agent_id or summary.agent,
            "question": words_of(asked) if asked else "",
            "answer": words_of(answer),
        }
        grown += rows.add(
            feedback, thread=thread_id, context=dump_json(context), time=time(), **verdict
        )
    rows.update(thread_id, grown)


def listed(rows: Rows, thread: str) -> list[JsonObject]:
    columns = (feedback.c[name] for name in Verdict.__annotations__)
    query = rows.select(feedback, *columns, thread=thread)
    return [row._asdict() for row in rows.connection.execute(query)]


def of_all_users(connection: Connection) -> Iterator[JsonObject]:
    for row in connection.execute(select(feedback).order_by(feedback.c.time)):
        yield {
            "time": datetime.fromtimestamp(row.time, UTC).isoformat(timespec="seconds"),
            "user": unquote(row.owner.removeprefix("user:")),
            "rating": row.rating,
            "comment": row.comment,
            "thread": row.thread,
            "message": row.message,
            **json.loads(row.context),
        }
