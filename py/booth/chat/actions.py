"""All that can happen to a thread. Ids and clock readings arrive inside, so the reducer is pure.

Stored threads hold these as JSON, by name and position: a change needs a new storage format.
"""

from typing import NamedTuple

from booth.chat.items import Decision
from booth.chat.thread import Link, Offer
from booth.wire.events import Event
from booth.wire.messages import Message, UserMessage
from booth.wire.tolerance import Json


class Sent(NamedTuple):
    message: UserMessage
    at: float


class Withdrawn(NamedTuple):
    """The person took a queued message back."""

    message_id: str


class Retried(NamedTuple):
    """Another answer to a user message: the last one, if no key is given."""

    key: str = ""


class Edited(NamedTuple):
    key: str
    message: UserMessage


class BranchChosen(NamedTuple):
    key: str
    step: int  # -1 or 1


class Launched(NamedTuple):
    """The answer to a `Launch` effect."""

    run_id: str
    at: float
    offer: Offer


class Connected(NamedTuple):
    run_id: str
    resumable: bool


class Received(NamedTuple):
    run_id: str
    at: float
    events: list[Event]
    cursor: str = ""


class LinkChanged(NamedTuple):
    run_id: str
    link: Link


class Refused(NamedTuple):
    run_id: str
    status: int
    body: str
    retry_after: str = ""


class Closed(NamedTuple):
    """No more will come. `cause` is "malformed", or a key of a table in `problems`."""

    run_id: str
    cause: str
    detail: str = ""


class Stopped(NamedTuple):
    pass


class Answered(NamedTuple):
    question_id: str
    decision: Decision
    payload: Json
    at: float


class AnswerFailed(NamedTuple):
    """An answer that was posted beside an open stream did not arrive, or came too late."""

    question_id: str
    call_id: str
    expired: bool


class ToolReturned(NamedTuple):
    call_id: str
    content: str
    error: str
    at: float


class StateEdited(NamedTuple):
    state: Json


class SessionLoaded(NamedTuple):
    """The server's own record of the conversation."""

    session_id: str
    messages: list[Message]


class Restored(NamedTuple):
    """The page that was running this thread has closed, and this page takes over."""

    at: float


type Action = (
    Sent
    | Withdrawn
    | Retried
    | Edited
    | BranchChosen
    | Launched
    | Connected
    | Received
    | LinkChanged
    | Refused
    | Closed
    | Stopped
    | Answered
    | AnswerFailed
    | ToolReturned
    | StateEdited
    | SessionLoaded
    | Restored
)
