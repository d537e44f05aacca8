"""What a transcript is made of: messages, their tool calls, and the marks between them."""

from typing import Literal, NamedTuple

from pydantic_core import from_json

from booth.chat.problems import Problem
from booth.chat.text import Text
from booth.wire.events import Usage
from booth.wire.messages import Part
from booth.wire.tolerance import Json, JsonObject

type Outcome = Literal["success", "interrupt", "cancelled", "error", "rejected", "truncated"]
# "unknown": the run ended while the call was running or had been allowed, so it may have run.
type Status = Literal[
    "arriving", "running", "waiting", "done", "failed", "denied", "cancelled", "unknown"
]
type Decision = Literal["", "allowed", "denied", "answered", "dismissed", "expired"]
ANSWER = "\0answer"  # the name of a Signal that records what the person answered
UNDER_WAY = ("arriving", "running", "waiting")


class Call(NamedTuple):
    id: str
    name: str
    arguments: Text
    fields: JsonObject  # metadata and encrypted value, as on the wire
    turn: str  # the key of the user message that it follows
    status: Status = "arriving"
    decision: Decision = ""
    run_id: str = ""  # empty unless it was streamed
    began: float = 0
    ended: float = 0
    edited: Json = None  # the arguments that the person allowed instead
    result: str | list[Part] | None = None  # taken from its tool message
    error: str = ""

    def parsed(self) -> Json:
        """The arguments, or None if they are not JSON."""
        try:
            return from_json(str(self.arguments) or "{}")
        except ValueError:
            return None


class Entry(NamedTuple):
    """A message."""

    key: str
    role: str
    fields: JsonObject  # as on the wire, less `text` and `calls`
    text: Text | None = None
    calls: tuple[Call, ...] = ()
    streaming: bool = False
    is_answer: bool = False  # a tool message that carries the person's decision, not a result

    @property
    def owner(self) -> str:
        owner: str = self.fields.get("subagentRunId", "")
        return owner


class Step(NamedTuple):
    key: str
    owner: str
    name: str
    status: Status = "running"


class Subagent(NamedTuple):
    key: str
    owner: str
    id: str
    name: str
    description: str
    call_id: str
    status: Status = "running"
    error: str = ""
    result: Json = None


class Signal(NamedTuple):
    """A custom event that the page has a renderer for."""

    key: str
    owner: str
    name: str
    value: Json


class Ending(NamedTuple):
    key: str
    outcome: Outcome
    problem: Problem | None = None
    usage: tuple[Usage, ...] = ()
    replied: bool = True
    result: Json = None

    @property
    def owner(self) -> str:
        return ""


type Item = Entry | Step | Subagent | Signal | Ending
