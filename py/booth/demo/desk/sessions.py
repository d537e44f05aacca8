"""A session is a tree of turns: a retry or an edit adds a branch, and changes no other."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from booth.demo.desk.database import timestamp
from booth.demo.desk.wording import shorten
from booth.wire.messages import Message, UserMessage, text_of
from booth.wire.simple import SessionSummary

OWNED = "visitor = ? AND line = ? AND session = ?"


@dataclass
class Turn:
    """One user message, and one attempt to answer it."""

    id: int
    parent: Turn | None = field(repr=False)
    question: UserMessage
    summary: str | None = None  # of this turn and all before it
    replies: list[Message] = field(default_factory=list)

    @property
    def text(self) -> str:
        return text_of(self.question["content"])


def path_to(turn: Turn | None) -> list[Turn]:
    path = []
    while turn:
        path.append(turn)
        turn = turn.parent
    return path[::-1]


class Session:
    def __init__(self, db: sqlite3.Connection, visitor: str, line: str, name: str) -> None:
        self.db, self.visitor, self.name = db, visitor, name
        self.key = (visitor, line, name)

    def turns(self) -> dict[int, Turn]:
        turns: dict[int, Turn] = {}
        for row in self.db.execute(f"SELECT * FROM turns WHERE {OWNED} ORDER BY id", self.key):
            parent, question = turns.get(row["parent"]), json.loads(row["question"])
            turns[row["id"]] = Turn(row["id"], parent, question, row["summary"])
        for turn, message in self.db.execute(
            f"SELECT turn, message FROM replies JOIN turns ON turns.id = turn WHERE {OWNED} "
            "ORDER BY position",
            self.key,
        ):
            if turn in turns:  # another worker may have added one since
                turns[turn].replies.append(json.loads(message))
        return turns

    def newest(self) -> Turn | None:
        return next(reversed(self.turns().values()), None)

    def add(self, parent: Turn | None, question: UserMessage) -> Turn:
        path = path_to(parent)
        title = shorten(text_of((path[0].question if path else question)["content"]), 60)
        row = (parent and parent.id, len(path) + 1, title, timestamp(), json.dumps(question))
        with self.db:
            (number,) = self.db.execute(
                "INSERT INTO turns (visitor, line, session, parent, depth, title, created, "
                "question) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                (*self.key, *row),
            ).fetchone()
        return Turn(number, parent, question)

    def save(self, turn: Turn, replies: Iterable[Message]) -> None:
        """Saves nothing if the session was deleted while its run went on."""
        with self.db:
            self.db.executemany(
                f"INSERT INTO replies (turn, id, message) SELECT id, ?, ? FROM turns "
                f"WHERE id = ? AND {OWNED} ON CONFLICT DO UPDATE SET message = excluded.message",
                [(reply["id"], json.dumps(reply), turn.id, *self.key) for reply in replies],
            )

    def save_summary(self, turn: Turn, summary: str) -> None:
        turn.summary = summary
        with self.db:
            self.db.execute("UPDATE turns SET summary = ? WHERE id = ?", (summary, turn.id))

    def delete(self) -> bool:
        with self.db:
            return bool(self.db.execute(f"DELETE FROM turns WHERE {OWNED}", self.key).rowcount)


def list_sessions(db: sqlite3.Connection, visitor: str, line: str) -> list[SessionSummary]:
    rows = db.execute(
        "SELECT max(id) AS newest, session, depth, created, title FROM turns "
        "WHERE visitor = ? AND line = ? GROUP BY session ORDER BY newest DESC",
        (visitor, line),
    )
    return [
        {"sessionId": name, "turns": 2 * depth, "updatedAt": created, "title": title}
        for _, name, depth, created, title in rows
    ]


def follow(turns: Iterable[Turn], messages: list[Message]) -> Turn | None:
    """The stored turn at which these messages end. They only choose a branch: none is believed.

    A page that restored the session from the server has ids of its own, so there the words decide.
    """
    by_id: dict[tuple[str, str], list[Turn]] = defaultdict(list)
    by_parent: dict[tuple[int | None, str], list[Turn]] = defaultdict(list)
    for turn in turns:
        by_id[turn.question["id"], turn.text].append(turn)
        by_parent[turn.parent.id if turn.parent else None, turn.text].append(turn)
    sent = {message["id"] for message in messages}

    def fit(turn: Turn) -> tuple[bool, bool, int]:
        return any(reply["id"] in sent for reply in turn.replies), turn.parent is at, turn.id

    at: Turn | None = None
    for message in messages:
        if message["role"] == "user":
            text = text_of(message["content"])
            options = by_id[message["id"], text] or by_parent[at.id if at else None, text]
            at = max(options, key=fit, default=at)
    return at
