"""The format of a thread at rest, as the browser stores it and as an export holds it."""

from typing import Annotated, Literal, NotRequired

from pydantic import Field, NonNegativeInt, with_config
from typing_extensions import TypedDict

from booth.chat.items import Decision, Outcome, Status
from booth.chat.thread import Channel, Reply
from booth.wire.events import Interrupt, Patch, Usage
from booth.wire.messages import Message, UserMessage
from booth.wire.tolerance import DROP_UNKNOWN, Json

FORMAT = 2

Moment = Annotated[float, Field(ge=0, lt=1e11)]


@with_config(DROP_UNKNOWN)
class _Record(TypedDict):
    pass


class _Item(_Record):
    key: str


class CallRecord(_Record):
    status: Status
    decision: Decision
    began: Moment
    ended: Moment
    edited: Json


class MessageRecord(_Item):
    kind: Literal["message"]
    message: Annotated[Message, Field(discriminator="role")]
    calls: NotRequired[list[CallRecord]]
    is_answer: NotRequired[bool]


class StepRecord(_Item):
    kind: Literal["step"]
    owner: str
    name: str
    status: Status


class SubagentRecord(_Item):
    kind: Literal["subagent"]
    owner: str
    id: str
    name: str
    description: str
    call_id: str
    status: Status
    error: str
    result: Json


class SignalRecord(_Item):
    kind: Literal["signal"]
    owner: str
    name: str
    value: Json


class ProblemRecord(_Record):
    message: str
    hint: str
    code: str
    said: str
    advised: str


class EndingRecord(_Item):
    kind: Literal["ending"]
    outcome: Outcome
    problem: ProblemRecord | None
    usage: list[Usage]
    replied: bool
    result: Json


ItemRecord = MessageRecord | StepRecord | SubagentRecord | SignalRecord | EndingRecord


class QuestionRecord(_Record):
    interrupt: Interrupt
    channel: Channel
    expires: float
    decision: Decision
    payload: Json
    is_repeated: NotRequired[bool]


class ForkRecord(_Record):
    earlier: list[NonNegativeInt]  # positions in `branches`
    later: list[NonNegativeInt]


class BranchRecord(_Record):
    server_thread: NotRequired[str]
    diverged: NotRequired[bool]
    items: list[Annotated[ItemRecord, Field(discriminator="kind")]]
    state: NonNegativeInt  # a position in `states`
    questions: list[QuestionRecord]
    forks: dict[str, ForkRecord]


class ThreadRecord(_Record):
    format: Literal[1, 2]
    id: str
    branches: Annotated[list[BranchRecord], Field(min_length=1)]  # inner ones first; shown, last
    states: list[Patch]  # each from the one before, starting at {}
    turn_states: dict[str, NonNegativeInt]
    ending: str | None
    queued: list[UserMessage]
    undelivered: Reply
    unconfirmed: list[QuestionRecord]
    unheard: bool
    executing: list[str]
    due: bool
    rounds: NonNegativeInt
    marks: NonNegativeInt
    omitted: list[str]
    session_id: str
    agent: NotRequired[str]
    backend: NotRequired[str]
    title: NotRequired[str]
