"""A server that follows the AG-UI specification. Every other backend says how it differs."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from booth.chat.items import Call
from booth.chat.problems import Problem
from booth.chat.thread import Question, Reply, Thread
from booth.wire.events import Interrupt
from booth.wire.messages import Resume
from booth.wire.tolerance import Json, JsonObject

type Answers = list[tuple[Question, Json]]


class NoWayToRefuse(Exception):
    """Whatever was sent could be taken for a yes, so the paused run must be left as it is."""


class Pause(NamedTuple):
    questions: list[Question]  # one for each decision, tied to its call if it has one
    helper_calls: Collection[str] = ()  # calls that only carried a question, and are not shown
    held_calls: Collection[str] = ()  # calls that still wait, though they were given a result
    problem: Problem | None = None  # the run has failed after all, or cannot be answered


class Backend:
    name = "ag-ui"
    # It keeps history or open questions by threadId, so each branch needs a threadId of its own.
    keeps_threads = False
    # Given a new threadId, it shows the model the earlier messages of the request.
    reads_history = True
    # `status: "cancelled"` refuses a question, and a new message may come in the same request.
    takes_cancellation = True
    # The RUN_ERROR code by which it refuses a message while it waits for an answer.
    waiting_code = ""

    def sent(self, event: Mapping[str, Any]) -> bool:
        """Whether only this backend would send the event."""
        return bool(self.waiting_code) and event.get("code") == self.waiting_code

    def asked(self, question: Question) -> bool:
        """Whether only this backend would ask in this way."""
        return False

    def read_pause(self, thread: Thread, questions: list[Question]) -> Pause:
        """What a run that has just finished waits for."""
        return Pause(questions)

    def question_about(self, call: Call, thread: Thread) -> Question | None:
        """What it asks by leaving a call with no result, to a tool that the page does not have."""
        return None

    def schema(self, question: Question) -> JsonObject | None:
        """What the form asks for."""
        return question.interrupt.get("responseSchema")

    def details(self, question: Question) -> Json:
        """What the person must see to decide, besides the message and the call."""
        return None

    def encode(self, question: Question, answer: Json) -> Json:
        """The form's answer, as the server reads it. Raises NoWayToRefuse."""
        return answer

    def reply(self, answers: Answers) -> Reply:
        return {"resume": [self._resume(question, payload) for question, payload in answers]}

    def _resume(self, question: Question, payload: Json) -> Resume:
        name = question.interrupt["id"]
        if question.is_unanswered and self.takes_cancellation:
            return {"interruptId": name, "status": "cancelled"}
        return {"interruptId": name, "status": "resolved", "payload": payload}


class Stateful(Backend):
    keeps_threads = True
    takes_cancellation = False


class Unidentified(Backend):
    """Its first run was stopped before it showed what it is, so it may hold that run's message."""

    name = "unidentified"
    keeps_threads = True


def approval_schema(consent: str = "approved", reason: str = "", edits: bool = False) -> JsonObject:
    properties = {consent: {"type": "boolean"}}
    if reason:
        properties[reason] = {"type": "string"}
    if edits:
        properties["editedArgs"] = {"type": "object"}
    return {"properties": properties}


def dig(value: Json, *path: str) -> Json:
    """What stands at a path in free JSON, or None."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def interrupt_from(name: str, value: Json, reason: str = "") -> Interrupt:
    """Takes from free JSON the fields that look like an interrupt's."""
    kinds = {"message": str, "toolCallId": str, "responseSchema": dict, "expiresAt": str}
    found: Any = {key: dig(value, key) for key in kinds if isinstance(dig(value, key), kinds[key])}
    interrupt: Interrupt = {"id": name, "reason": reason}
    interrupt.update(found)
    return interrupt


def amended(question: Question, **fields: Any) -> Question:
    interrupt: Any = question.interrupt | fields
    return question._replace(interrupt=interrupt)
