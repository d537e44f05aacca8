"""What the reducer asks for. A live page carries these out, and a replay ignores them."""

from dataclasses import dataclass
from typing import NamedTuple

from booth.chat.thread import Question, Thread


@dataclass(frozen=True)
class Launch:
    """A run is due: answer with `Launched`."""


@dataclass(frozen=True)
class Connect:
    """Send the thread's request, or join its run again from the cursor."""

    run_id: str


@dataclass(frozen=True)
class Disconnect:
    run_id: str
    cancel: bool  # a gateway keeps the run going unless it is told


@dataclass(frozen=True)
class RunTool:
    call_id: str


@dataclass(frozen=True)
class PostDecision:
    question: Question


@dataclass(frozen=True)
class Warn:
    text: str


type Effect = Launch | Connect | Disconnect | RunTool | PostDecision | Warn


class Update(NamedTuple):
    thread: Thread
    effects: tuple[Effect, ...] = ()
