"""Finds the page's branch among the stored turns, and stores the part of it that is new."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from sqlite3 import Connection
from typing import NamedTuple

from booth.demo.desk import sessions
from booth.demo.desk.sessions import Session, Turn
from booth.wire.messages import AssistantMessage, Content, Message, ToolCall, UserMessage, text_of


class Exchange(NamedTuple):
    question: UserMessage
    replies: list[Message]


def follow(turns: Iterable[Turn], messages: list[Message]) -> tuple[Turn | None, list[Exchange]]:
    """The last stored turn that these messages lead through, and the exchanges after it."""
    by_text = defaultdict(list)
    for turn in turns:
        by_text[turn.text].append(turn)
    at, exchanges = None, _exchanges(messages)
    for number, (question, replies) in enumerate(exchanges):
        fits = {
            turn: fit
            for turn in by_text[text_of(question["content"])]
            # A client may leave out the start of a long conversation.
            if turn.parent is at or (not at and turn.question["id"] == question["id"])
            if (fit := _fit(turn, Exchange(question, replies)))
        }
        if not fits:
            return at, exchanges[number:]
        at = max(fits, key=fits.__getitem__)
    return at, []


def adopt(db: Connection, session: Session, at: Turn | None, new: list[Exchange]) -> Turn | None:
    """Stores exchanges that the desk did not hold: imported, or had with another agent.

    They become history only. No call in them runs, and none can be approved.
    """
    for question, replies in new:
        at = sessions.add_turn(db, session, at, _plain_question(question))
        at.replies = list(_plain_replies(replies))
        sessions.save(db, at, at.replies, finished=True)
    return at


def has_link(content: Content) -> bool:
    parts = [] if isinstance(content, str) else content
    return any(part["type"] != "text" and part["source"]["type"] != "data" for part in parts)


def without_links(content: Content) -> Content:
    """The model's library would fetch a link, from inside the server's network."""
    return text_of(content) if has_link(content) else content


def _exchanges(messages: list[Message]) -> list[Exchange]:
    exchanges = []
    for message in messages:
        if message["role"] == "user":
            exchanges.append(Exchange(message, []))
        elif exchanges:
            exchanges[-1].replies.append(message)
    return exchanges


def _fit(turn: Turn, shown: Exchange) -> tuple[bool, bool, int] | None:
    """How well a stored attempt matches what the page shows; None if it is another answer.

    A page that restored the session from the server has ids of its own, so there the words decide.
    """
    ids = {reply["id"] for reply in shown.replies}
    has_same_ids = any(reply["id"] in ids for reply in turn.replies)
    if not (has_same_ids or _words(turn.replies).startswith(_words(shown.replies))):
        return None
    return has_same_ids, turn.question["id"] == shown.question["id"], turn.id


def _words(replies: list[Message]) -> str:
    said = (each.get("content") or "" for each in replies if each["role"] == "assistant")
    return "".join("".join(said).split())


def _plain_question(question: UserMessage) -> UserMessage:
    return {"id": question["id"], "role": "user", "content": without_links(question["content"])}


def _plain_replies(replies: list[Message]) -> Iterator[Message]:
    """Without system text, and without what another provider left for its own use."""
    for reply in replies:
        if reply["role"] == "assistant":
            plain: AssistantMessage = {"id": reply["id"], "role": "assistant"}
            plain["content"] = reply.get("content") or ""
            if calls := reply.get("toolCalls"):
                plain["toolCalls"] = list(map(_plain_call, calls))
            yield plain
        elif reply["role"] == "tool":
            call, content = reply["toolCallId"], without_links(reply["content"])
            yield {"id": reply["id"], "role": "tool", "toolCallId": call, "content": content}


def _plain_call(call: ToolCall) -> ToolCall:
    name, arguments = call["function"]["name"], call["function"]["arguments"] or "{}"
    return {
        "id": call["id"],
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    }
