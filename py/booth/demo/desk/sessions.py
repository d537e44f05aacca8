"""A session is a tree of turns: a retry or an edit adds a branch, and changes no other."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from sqlite3 import Connection
from typing import NamedTuple

from booth.demo.database import timestamp
from booth.demo.language import Language, language_of_conversation, shorten
from booth.wire.messages import Message, UserMessage, text_of
from booth.wire.simple import SessionSummary

OWNED = "visitor = ? AND line = ? AND session = ?"


class Session(NamedTuple):
    """The parameters of OWNED."""

    visitor: str
    line: str
    name: str


@dataclass(eq=False)
class Turn:
    """One user message, and one attempt to answer it."""

    id: int
    parent: Turn | None = field(repr=False)
    question: UserMessage
    summary: str | None = None  # of this turn and all before it
    finished: bool = False  # its answer came to its end
    replies: list[Message] = field(default_factory=list)

    @property
    def text(self) -> str:
        return text_of(self.question["content"])

    @property
    def language(self) -> Language:
        return language_of_conversation([turn.text for turn in path_to(self)])


def path_to(turn: Turn | None) -> list[Turn]:
    path = []
    while turn:
        path.append(turn)
        turn = turn.parent
    return path[::-1]


def load(db: Connection, session: Session) -> dict[int, Turn]:
    """By id, the oldest first."""
    turns: dict[int, Turn] = {}
    for row in db.execute(f"SELECT * FROM turns WHERE {OWNED} ORDER BY id", session):
        parent, question = turns.get(row["parent"]), json.loads(row["question"])
        turns[row["id"]] = Turn(row["id"], parent, question, row["summary"], bool(row["finished"]))
    query = f"SELECT turn, message FROM replies JOIN turns ON turns.id = turn WHERE {OWNED}"
    for turn, message in db.execute(f"{query} ORDER BY position", session):
        turns[turn].replies.append(json.loads(message))
    return turns


def newest(turns: dict[int, Turn]) -> Turn | None:
    return next(reversed(turns.values()), None)


def add_turn(db: Connection, session: Session, parent: Turn | None, question: UserMessage) -> Turn:
    depth, title = 1, shorten(text_of(question["content"]), 60)
    if parent:
        query = "SELECT depth + 1, title FROM turns WHERE id = ?"
        depth, title = db.execute(query, (parent.id,)).fetchone()
    (number,) = db.execute(
        "INSERT INTO turns (visitor, line, session, parent, depth, title, created, question) "
        "VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
        (*session, parent and parent.id, depth, title, timestamp(), json.dumps(question)),
    ).fetchone()
    return Turn(number, parent, question)


def save(db: Connection, turn: Turn, replies: Iterable[Message], finished: bool = False) -> None:
    """Saves nothing if the session was deleted while its run went on."""
    for reply in replies:
        # A call has one result, whether the tool or the run saves it.
        key = f"result of {reply['toolCallId']}" if reply["role"] == "tool" else reply["id"]
        db.execute(
            "INSERT INTO replies (turn, id, message) SELECT id, ?, ? FROM turns WHERE id = ? "
            "ON CONFLICT DO UPDATE SET message = excluded.message",
            (key, json.dumps(reply), turn.id),
        )
    if finished:
        db.execute("UPDATE turns SET finished = 1 WHERE id = ?", (turn.id,))


def save_summary(db: Connection, turn: Turn, summary: str) -> None:
    db.execute("UPDATE turns SET summary = ? WHERE id = ?", (summary, turn.id))


def delete(db: Connection, session: Session) -> bool:
    return bool(db.execute(f"DELETE FROM turns WHERE {OWNED}", session).rowcount)


def summaries(db: Connection, visitor: str, line: str) -> list[SessionSummary]:
    rows = db.execute(
        "SELECT max(id) AS newest, session, depth, created, title FROM turns "
        "WHERE visitor = ? AND line = ? GROUP BY session ORDER BY newest DESC",
        (visitor, line),
    )
    return [
        {"sessionId": name, "turns": 2 * depth, "updatedAt": created, "title": title}
        for _, name, depth, created, title in rows
    ]
