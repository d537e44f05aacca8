"""Stores what a request brings (a message, decisions or tool results), and finds its turn."""

from sqlite3 import Connection
from typing import NamedTuple

from pydantic_ai import DeferredToolResults

from booth.demo.desk import approvals, branches, history, sessions
from booth.demo.desk.sessions import Session, Turn
from booth.demo.desk.tools import TOOLS
from booth.demo.language import say
from booth.server.agents.models import RunFailure
from booth.wire.messages import Message, RunInput, ToolMessage, UserMessage, text_of


class Accepted(NamedTuple):
    turn: Turn  # a new one, or one that was waiting
    decisions: DeferredToolResults | None = None
    dismissed: tuple[ToolMessage, ...] = ()  # denials that the page has yet to hear of


def accept(db: Connection, session: Session, request: RunInput, appends: bool) -> Accepted:
    """With `appends`, the request has no history, and goes after the session's newest turn."""
    messages: list[Message] = [m for m in request["messages"] if m["role"] != "activity"]
    turns, resume = sessions.load(db, session), request.get("resume", [])
    asked = messages[-1] if messages and messages[-1]["role"] == "user" else None

    waiting = turns.get(approvals.waiting_turn(db, session, resume) or 0)
    if waiting and (not asked or asked == waiting.question):
        decisions = approvals.spend(db, session, waiting, resume)
        _take_page_results(db, waiting, messages)
        return Accepted(waiting, decisions)

    at, unknown = branches.follow(turns.values(), messages[:-1] if asked else messages)
    took_results = at and _take_page_results(db, at, messages)
    # With a message that was already asked, `resume` is a stale answer, and no retry.
    is_stale = resume and any(turn.question == asked for turn in turns.values())
    if not asked or is_stale:
        if at and took_results and not unknown:
            return Accepted(at)
        if resume:
            raise approvals.not_waiting(at.language if at else "en")
        raise RunFailure("The request ends with no user message to answer.", "no_message")

    if branches.has_link(asked["content"]):
        raise RunFailure("The desk takes attached files, not links to them.", "attachment")
    if appends:
        at, asked = _place_at_end(sessions.newest(turns), asked)
    shown = history.results_of(messages)
    unheard = [
        result
        for turn, result in _dismiss(db, session, turns)
        if turn is at and result["toolCallId"] not in shown
    ]
    parent = branches.adopt(db, session, at, unknown)
    return Accepted(sessions.add_turn(db, session, parent, asked), dismissed=tuple(unheard))


def _place_at_end(last: Turn | None, asked: UserMessage) -> tuple[Turn | None, UserMessage]:
    """The parent turn, and the question. The simple dialect says Retry by repeating a message,
    which it may do after a finished answer too, if the page did not hear the end."""
    if not last or last.text != text_of(asked["content"]):
        return last, asked
    return last if last.finished else last.parent, {**asked, "id": last.question["id"]}


def _take_page_results(db: Connection, turn: Turn, messages: list[Message]) -> bool:
    """In a turn that the desk ran, the page's word counts only for the page's own tools."""
    sent, known = history.results_of(messages), history.results_of(turn.replies)
    results: list[Message] = [
        {**sent[call], "content": branches.without_links(sent[call]["content"])}
        for call, name in history.tool_names(turn).items()
        if call in sent and call not in known and name not in TOOLS.tools
    ]
    turn.replies += results
    sessions.save(db, turn, results)
    return bool(results)


def _dismiss(
    db: Connection, session: Session, turns: dict[int, Turn]
) -> list[tuple[Turn, ToolMessage]]:
    """A new message denies each call that still waits."""
    denied = []
    for number, call in approvals.dismiss(db, session):
        turn = turns[number]
        reason = say(turn.language, "A new message came instead.", "用户发来了新消息。")
        result = history.tool_result(call, approvals.denial(reason))
        turn.replies.append(result)
        sessions.save(db, turn, [result])
        denied.append((turn, result))
    return denied
