"""Stored conversations: the server's side of `ThreadStore`. Those that write need `Rows.lock`."""

import json
from collections.abc import Iterable, Mapping, Set
from typing import Any

from sqlalchemy import Row

from booth.server.errors import refusal
from booth.server.history import schema
from booth.server.history.rows import Rows
from booth.server.history.schema import files, records, threads, words
from booth.server.limits import MB
from booth.storage import sync
from booth.storage.archive import Unreadable
from booth.storage.store import ERASED_HERE, Record, Summary
from booth.wire.jsontext import dump_json

MAX_ID = 300
MAX_SUMMARY = 4000  # characters
THREAD_BYTES = 1024  # counted for good, since a thread's id outlives its erasure


def changed_since(rows: Rows, revision: int) -> tuple[list[str], int]:
    """Summaries as JSON, and the revision to ask after next time."""
    query = rows.select(threads, threads.c.summary, threads.c.revision)
    found = rows.connection.execute(query.where(threads.c.revision > revision)).all()
    return [each[0] for each in found], max((each[1] for each in found), default=revision)


def summary_of(rows: Rows, thread: str) -> Summary | None:
    row = rows.first(threads, threads.c.summary, thread=thread)
    return Summary.parse(row[0]) if row else None


def put_summary(rows: Rows, summary: Summary, changed: Iterable[str]) -> None:
    """Only the fields that this device changed, since another may have changed the rest."""
    stored = Summary.parse(_thread_row(rows, summary).summary)
    merged = stored._replace(**{name: getattr(summary, name) for name in changed})
    if stored.deleted < 0:  # erased, so no Undo or rename may list it again
        merged = stored._replace(deleted=min(stored.deleted, merged.deleted))
    rows.update(summary.id, summary=_written(merged), revision=rows.revision)


def read(rows: Rows, thread: str, after: int = 0) -> list[str]:
    query = rows.select(records, records.c.text, thread=thread).where(records.c.number > after)
    return [*rows.connection.execute(query.order_by(records.c.number)).scalars()]


def append(rows: Rows, write: sync.Write) -> None:
    """As `ThreadStore.append`. The repeat of a write that was stored succeeds."""
    summary, texts = write["summary"], write["records"]
    thread, row = summary.id, _thread_row(rows, summary)
    stored, added = Summary.parse(row.summary), _parsed(texts)
    if stored.deleted < 0:
        raise refusal(sync.ERASED_ELSEWHERE, "This conversation was deleted.")
    first, last = added[0], added[-1]
    if row.last and (row.last != first.number - 1 or len(added) > 1):
        if rows.first(records, records.c.number, thread=thread, number=last.number, text=texts[-1]):
            return
        raise refusal(sync.CONFLICT, "Another device has changed this conversation.")
    if not row.last and all(each.base for each in added):
        raise refusal(sync.RECORDS_MISSING, "The server lacks the start of this conversation.")
    if not row.last and rows.count(threads, threads.c.last > 0) >= rows.limits.conversations:
        message = f"You have {rows.limits.conversations:,} conversations, which is the limit."
        raise refusal(507, message, "Delete some to make room.")

    grown = 0
    if row.last and first.base < row.last:
        for table in (records, words):
            grown -= rows.remove(table, table.c.number > (first.base or -1), thread=thread)
    for record, text in zip(added, texts, strict=True):
        grown += rows.add(records, thread=thread, number=record.number, text=text)
    if write["words"]:  # those of a whole upload go only when a checkpoint replaces it all
        number = first.number if row.last else 0
        grown += rows.add(words, thread=thread, number=number, text=write["words"])
    for name, content in write["files"].items():
        grown += rows.add(files, thread=thread, id=name, content=content)
    run: dict[str, object] = {}
    if write["run"] != row.run:
        run = {"run": write["run"], "log": None, "started": None}
        for message in write["answers"] if row.run else ():
            grown += rows.add(schema.answers, thread=thread, message=message, run=row.run)
    # This device may not have heard of a rename or a deletion yet.
    summary = summary._replace(title=stored.title or summary.title, deleted=stored.deleted)
    rows.update(
        thread, grown, summary=_written(summary), revision=rows.revision, last=last.number, **run
    )


def search(rows: Rows, terms: Set[str]) -> dict[str, list[str]]:
    """For each thread, the terms that occur in its words. One pass over this user's words."""
    if not (wanted := [*terms]):
        return {}
    hits = [words.c.text.contains(term, autoescape=True) for term in wanted]
    query = rows.select(words, words.c.thread, *hits).distinct()
    found: dict[str, set[str]] = {}
    for thread, *flags in rows.connection.execute(query):
        found.setdefault(thread, set()).update(t for t, f in zip(wanted, flags, strict=True) if f)
    return {thread: sorted(each) for thread, each in found.items() if each}


def erase(rows: Rows, thread: str) -> None:
    """All but the id, with its files, links and feedback."""
    if not (row := rows.first(threads, thread=thread)):
        return
    for table in schema.CONTENTS:
        rows.remove(table, thread=thread)
    stored = Summary.parse(row.summary)
    stored = stored._replace(title="", status="idle", deleted=min(stored.deleted, ERASED_HERE))
    blank: Mapping[str, Any] = {"last": 0, "run": "", "log": None}
    rows.update(thread, -row.size, summary=_written(stored), revision=rows.revision, **blank)


def file_content(rows: Rows, name: str) -> str:
    if not (row := rows.first(files, files.c.content, id=name)):
        raise refusal(404, "An attachment is no longer on the server.", "Reload the page.")
    return str(row[0])


def with_files(rows: Rows, text: str) -> str:
    """JSON in which each reference to an attachment has become its content."""
    pieces, size = sync.FILE_REFERENCE.split(text), len(text)
    for at in range(1, len(pieces), 2):
        pieces[at] = sync.value_field(file_content(rows, pieces[at]))
        if (size := size + len(pieces[at])) > rows.limits.body_bytes:
            message = f"With its attachments, this is over {rows.limits.body_bytes / MB:.3g} MB."
            raise refusal(413, message, "Start a new conversation, or attach less.")
    return "".join(pieces)


def _thread_row(rows: Rows, summary: Summary) -> Row[Any]:
    """Made if need be."""
    if row := rows.first(threads, thread=summary.id):
        return row
    empty = {"revision": rows.revision, "size": 0, "last": 0, "run": ""}
    rows.add(threads, thread=summary.id, summary=_written(summary), **empty)
    rows.charge(THREAD_BYTES)
    return _thread_row(rows, summary)


def _written(summary: Summary) -> str:
    text = dump_json(summary._asdict())
    if len(summary.id) > MAX_ID or len(text) > MAX_SUMMARY:
        raise refusal(400, "The conversation's id or title is too long.")
    if None in (parsed := json.loads(text)).values() or not parsed["id"]:  # NaN became null
        raise refusal(400, "The conversation's id or time is missing.")
    return text


def _parsed(texts: list[str]) -> list[Record]:
    try:
        parsed = [*map(Record.parse, texts)]
    except Unreadable as error:
        raise refusal(400, f"A record cannot be stored: {error}.") from None
    numbers = [each.number for each in parsed]
    if numbers != sorted(set(numbers)) or not all(0 <= r.base < r.number < 2**53 for r in parsed):
        raise refusal(400, "The records' numbers are out of order.")
    return parsed
