"""Held tool calls. Each takes one decision, before it expires, and is acted on once."""

import json
from datetime import UTC, datetime, timedelta
from sqlite3 import Connection
from typing import Any
from uuid import uuid4

from pydantic import BaseModel, Field, StrictBool, ValidationError
from pydantic_ai import DeferredToolResults, ToolApproved, ToolDenied

from booth.demo.database import timestamp
from booth.demo.desk.sessions import OWNED, Session, Turn
from booth.demo.language import Language, say
from booth.server.agents.models import RunFailure
from booth.wire.errors import describe
from booth.wire.events import Event, Interrupt
from booth.wire.messages import Resume

PREFIX = "desk-"
_UNSPENT = f"NOT spent AND turn IN (SELECT id FROM turns WHERE {OWNED})"
_OPEN = f"id = ? AND approved IS NULL AND expires > ? AND {_UNSPENT}"


class _Answer(BaseModel):
    approved: StrictBool
    edited_args: dict[str, Any] | None = Field(None, alias="editedArgs")
    reason: str | None = None


def denial(reason: str) -> str:
    return json.dumps({"denied": True, "reason": reason}, ensure_ascii=False)


def interrupts_of(event: Event) -> list[Interrupt]:
    outcome = event.get("outcome") if event["type"] == "RUN_FINISHED" else None
    return outcome["interrupts"] if outcome and outcome["type"] == "interrupt" else []


def hold(db: Connection, turn: Turn, interrupt: Interrupt, seconds: float) -> None:
    """Stores the interrupt, giving it an id that no model chose, and a deadline."""
    interrupt["id"] = PREFIX + uuid4().hex
    interrupt["expiresAt"] = timestamp(datetime.now(UTC) + timedelta(seconds=seconds))
    db.execute(
        "INSERT INTO approvals (id, turn, call, expires) "
        "SELECT ?, id, ?, ? FROM turns WHERE id = ?",
        (interrupt["id"], interrupt["toolCallId"], interrupt["expiresAt"], turn.id),
    )


def decision(db: Connection, session: Session, approval: str) -> bool | None:
    """None while it is open."""
    query = f"SELECT 1 FROM approvals WHERE {_OPEN}"
    if db.execute(query, (approval, timestamp(), *session)).fetchone():
        return None
    query = "SELECT 1 FROM approvals WHERE id = ? AND approved"
    return bool(db.execute(query, (approval,)).fetchone())


def decide(db: Connection, session: Session, approval: str, approved: bool) -> bool:
    """False if it came too late, or is not this session's to decide."""
    query = f"UPDATE approvals SET approved = ? WHERE {_OPEN}"
    return bool(db.execute(query, (approved, approval, timestamp(), *session)).rowcount)


def waiting_turn(db: Connection, session: Session, resume: list[Resume]) -> int | None:
    """The turn that waits for these answers, if one does."""
    query = f"SELECT id, turn FROM approvals WHERE {_UNSPENT}"
    waiting: dict[str, int] = dict(db.execute(query, session).fetchall())
    turns = {waiting.get(entry["interruptId"]) for entry in resume}
    return turns.pop() if len(turns) == 1 else None


def dismiss(db: Connection, session: Session) -> list[tuple[int, str]]:
    """Spends all that still wait, and gives each one's turn and tool call."""
    query = f"UPDATE approvals SET spent = 1 WHERE {_UNSPENT} RETURNING turn, call"
    return db.execute(query, session).fetchall()


def spend(
    db: Connection, session: Session, turn: Turn, resume: list[Resume]
) -> DeferredToolResults:
    """Only a yes that came in time lets a call run."""
    answers, language = {entry["interruptId"]: _read(entry) for entry in resume}, turn.language
    for approval, answer in answers.items():
        decide(db, session, approval, answer.approved)
    rows = db.execute(
        "UPDATE approvals SET spent = 1 WHERE turn = ? AND NOT spent RETURNING id, call, approved",
        (turn.id,),
    ).fetchall()
    results = DeferredToolResults()
    for approval, call, approved in rows:
        answer = answers.get(approval, _Answer.model_validate({"approved": False}))
        if approved and answer.approved:
            results.approvals[call] = ToolApproved(override_args=answer.edited_args)
        elif approved is None:
            reason = say(language, "No decision came in time.", "审批已超时。")
            results.approvals[call] = ToolDenied(denial(reason))
        else:
            reason = answer.reason or say(language, "The request was declined.", "该请求已被拒绝。")
            results.approvals[call] = ToolDenied(denial(reason))
    return results


def not_waiting(language: Language) -> RunFailure:
    message = say(
        language,
        "Nothing is waiting for this answer: it was already given, or a newer message came first.",
        "没有等待处理的审批：它已被处理，或已有更新的消息。",
    )
    return RunFailure(message, "not_waiting")


def _read(entry: Resume) -> _Answer:
    cancelled = entry["status"] == "cancelled"
    try:
        return _Answer.model_validate({"approved": False} if cancelled else entry.get("payload"))
    except ValidationError as error:
        message = f"The answer does not fit the approval's schema ({describe(error)})."
        raise RunFailure(message, "bad_answer") from None
