"""Agno pauses by leaving a call with no result, and is answered with a tool message.

It reads only a request's last message, so a new thread would lose all earlier turns.
"""

from collections.abc import Mapping
from typing import Any

from booth.chat.backends.standard import NoWayToRefuse, Stateful, approval_schema
from booth.chat.items import Call
from booth.chat.thread import Question, Thread
from booth.wire.events import Interrupt
from booth.wire.gateway import AGNO_SOURCE
from booth.wire.tolerance import Json, JsonObject

INPUT, EXTERNAL = "agno:user_input", "agno:external_execution"
# Only the words that Agno puts before the call say what kind of pause it is.
_KINDS = {
    "I have tools to execute, but I need user input.": INPUT,
    "I have tools to execute, but it needs external execution.": EXTERNAL,
}


class Agno(Stateful):
    name = "agno"
    reads_history = False
    source = "agno"  # of its RAW events

    def sent(self, event: Mapping[str, Any]) -> bool:
        return event["type"] == "RAW" and event.get("source") == self.source

    def asked(self, question: Question) -> bool:
        return question.channel == "tool"

    def question_about(self, call: Call, thread: Thread) -> Question:
        parent = thread.timeline.entry(thread.homes[call.id].key)
        kind = _KINDS.get(str(parent and parent.text), "")
        interrupt: Interrupt = {"id": call.id, "reason": kind, "toolCallId": call.id}
        if kind == INPUT:  # Agno does not say which values it lacks
            interrupt["responseSchema"] = {"type": "object", "default": call.parsed()}
        return Question(interrupt, "tool")

    def schema(self, question: Question) -> JsonObject | None:
        if question.interrupt["reason"] == EXTERNAL:
            return {"type": "string"}
        return super().schema(question) or approval_schema("accepted", "note")

    def encode(self, question: Question, answer: Json) -> Json:
        if question.interrupt["reason"] != INPUT:
            return answer
        if not isinstance(answer, dict):
            raise NoWayToRefuse
        return {"values": answer}


class AgnoInBooth(Agno):
    """An Agno agent that `booth serve` runs itself, and gives the request's earlier turns."""

    name = source = AGNO_SOURCE
    reads_history = True
