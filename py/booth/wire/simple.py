"""The simple dialect: its stream's frames, and the bodies of its REST endpoints."""

from typing import Any, Literal, NotRequired

from pydantic import with_config
from typing_extensions import TypedDict

from booth.wire.messages import Message
from booth.wire.tolerance import KEEP_UNKNOWN, Json, JsonObject

APPROVAL_SECONDS = 60
MAX_MESSAGE = 8000  # characters
# The name of a CUSTOM event: an interrupt whose stream stays open while the person decides.
HELD_APPROVAL = "booth.approval"


@with_config(KEEP_UNKNOWN)
class _Body(TypedDict):
    pass


class SessionFrame(_Body):
    type: Literal["session"]
    sessionId: str


class RouteFrame(_Body):
    type: Literal["route"]
    route: str  # order, refund, knowledge or human
    reason: NotRequired[str | None]


class ApprovalFrame(_Body):
    type: Literal["approval"]
    approvalId: str
    sessionId: NotRequired[str | None]
    toolName: str
    input: NotRequired[Json]


class StepCall(_Body):
    toolName: str
    input: NotRequired[Json]


class StepFrame(_Body):
    type: Literal["step"]
    step: NotRequired[int | None]
    toolCall: StepCall
    output: NotRequired[Json]
    text: NotRequired[str | None]


class TokenFrame(_Body):
    type: Literal["token"]
    text: str


class HandoffFrame(_Body):
    type: Literal["handoff"]
    handoff: JsonObject  # ticketId, reason, userSummary, recentTranscript, createdAt


class DoneFrame(_Body):
    type: Literal["done"]


class ErrorFrame(_Body):
    type: Literal["error"]
    message: str
    hint: NotRequired[str | None]


SimpleFrame = (
    SessionFrame
    | RouteFrame
    | ApprovalFrame
    | StepFrame
    | TokenFrame
    | HandoffFrame
    | DoneFrame
    | ErrorFrame
)


class Decision(_Body):
    sessionId: str
    approvalId: str
    approved: bool


class SessionSummary(_Body):
    sessionId: str
    turns: int
    updatedAt: str | float
    title: NotRequired[str]


class Turn(_Body):
    role: str  # a `system` turn is a summary of older ones
    content: str
    toolName: NotRequired[str | None]


class Session(_Body):
    sessionId: str
    turns: list[Turn]


class Document(_Body):
    docId: str
    title: str
    chunks: int


class Ingested(Document):
    fileName: str
    total: int


class Citation(_Body):
    no: int
    title: str
    score: float
    excerpt: NotRequired[str]


class Answer(_Body):
    answer: str
    citations: list[Citation]
    degraded: bool
    hint: NotRequired[str | None]


def session_messages(session: Session) -> list[Message]:
    """A session that the server holds, as AG-UI messages."""
    messages: list[Message] = []
    for number, turn in enumerate(session["turns"]):
        key, content = f"{session['sessionId']}-turn-{number}", turn["content"]
        if turn["role"] == "tool":
            name = turn.get("toolName") or "tool"
            call: Any = {"id": key, "type": "function", "function": {"name": name, "arguments": ""}}
            messages.append({"id": f"{key}-call", "role": "assistant", "toolCalls": [call]})
            messages.append({"id": key, "role": "tool", "toolCallId": key, "content": content})
        elif turn["role"] == "user":
            messages.append({"id": key, "role": "user", "content": content})
        elif turn["role"] == "system":
            messages.append({"id": key, "role": "system", "content": content})
        else:
            messages.append({"id": key, "role": "assistant", "content": content})
    return messages
