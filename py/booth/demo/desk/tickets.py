"""Tickets. Each has an origin, and asking again from the same origin gives the same ticket."""

import hashlib
import json
from sqlite3 import Connection, Row
from typing import Any

from booth.demo.database import timestamp
from booth.demo.desk import history, sessions
from booth.demo.desk.sessions import Session, Turn


def origin_of(session: Session, turn: Turn, call: str) -> str:
    """What the customer wrote up to here, so each attempt to answer shares it.

    One answer may ask for several tickets. They are told apart by their order.
    """
    results = history.results_of(turn.replies)
    refused = {key for key, result in results.items() if '"ticketId"' not in result["content"]}
    calls = [
        each
        for each in history.calls_of(turn)
        if each["function"]["name"] == "open_ticket" and each["id"] not in refused - {call}
    ]
    asked = list(dict.fromkeys(each["function"]["arguments"] for each in calls))
    position = {each["id"]: asked.index(each["function"]["arguments"]) for each in calls}[call]
    # A question that was sent again has the same id: see `requests._place_at_end`.
    wrote = {(each.question["id"], each.text): each.text for each in sessions.path_to(turn)}
    request = json.dumps([session, list(wrote.values()), position])
    return "request " + hashlib.sha256(request.encode()).hexdigest()


def open_for_call(
    db: Connection, session: Session, turn: Turn, call: str, subject: str, details: str
) -> dict[str, Any]:
    ticket = _open(db, session.visitor, origin_of(session, turn, call), subject, details)
    # In the same transaction, so that after a Stop the model still learns of the ticket.
    sessions.save(db, turn, [history.tool_result(call, json.dumps(ticket, ensure_ascii=False))])
    return ticket


def open_handoff(db: Connection, session: Session, subject: str, details: str) -> dict[str, Any]:
    """A conversation is one case, however often its customer asks for a person."""
    return _open(db, session.visitor, f"handoff {session.name}", subject, details)


def listed(db: Connection, visitor: str) -> list[dict[str, Any]]:
    query = "SELECT * FROM tickets WHERE visitor = ? ORDER BY id DESC LIMIT 50"
    return [_ticket(row) for row in db.execute(query, (visitor,))]


def _open(db: Connection, visitor: str, origin: str, subject: str, details: str) -> dict[str, Any]:
    query = "SELECT * FROM tickets WHERE visitor = ? AND origin = ?"
    if row := db.execute(query, (visitor, origin)).fetchone():
        held = f"{row['subject']}\n{row['details']}"
        if subject not in held or details not in held:  # what is new is added, and nothing lost
            longer = f"{row['details']}\n\n{subject}\n{details}"
            db.execute("UPDATE tickets SET details = ? WHERE id = ?", (longer, row["id"]))
        return {**_ticket(row), "alreadyOpen": True}
    row = db.execute(
        "INSERT INTO tickets (visitor, origin, subject, details, created) "
        "VALUES (?, ?, ?, ?, ?) RETURNING *",
        (visitor, origin, subject, details, timestamp()),
    ).fetchone()
    return _ticket(row)


def _ticket(row: Row) -> dict[str, Any]:
    return {"ticketId": f"T-{row['id']:04}", "subject": row["subject"], "createdAt": row["created"]}
