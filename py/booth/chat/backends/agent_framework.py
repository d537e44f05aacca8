"""Microsoft Agent Framework. It follows the request's history, but refuses every request on a
thread whose approvals are unanswered, and ignores a message that comes with `cancelled`.
"""

from collections.abc import Mapping
from typing import Any

from booth.chat.backends.standard import Pause, Stateful, approval_schema, dig
from booth.chat.problems import Problem
from booth.chat.thread import Question, Thread
from booth.wire.tolerance import JsonObject

MIXED_ANSWERS = Problem(
    "This agent cannot take Allow and Deny in the same step, so none of these calls ran.",
    "Ask again for only what you want done.",
)


class AgentFramework(Stateful):
    name = "agent-framework"
    waiting_code = "APPROVAL_RESUME_REQUIRED"

    def sent(self, event: Mapping[str, Any]) -> bool:
        asks = event["type"] == "CUSTOM" and event["name"] == "function_approval_request"
        return asks or super().sent(event)

    def asked(self, question: Question) -> bool:
        return "agent_framework" in question.interrupt.get("metadata", {})

    def read_pause(self, thread: Thread, questions: list[Question]) -> Pause:
        """For older clients, each approval is repeated as a call to `confirm_changes`."""
        asked = {question.call_id for question in questions}
        repeats = {
            call.id
            for call in thread.open_calls()
            if call.name == "confirm_changes" and call.id not in asked
            if str(dig(call.parsed(), "function_call_id")) in asked
        }
        # Given a yes and a no at once, it runs nothing and asks about the no again, for ever.
        answered = [*filter(None, map(thread.call, thread.active.revived))]
        is_stuck = any(call.decision == "denied" and call.id in asked for call in answered)
        return Pause(questions, repeats, problem=MIXED_ANSWERS if is_stuck else None)

    def schema(self, question: Question) -> JsonObject | None:
        """Its own also has each argument as a field, where an empty box would change the call."""
        given = super().schema(question)
        if not all(dig(given, "properties", name) for name in ("approved", "accepted")):
            return given  # a workflow's request for information
        return approval_schema(edits=bool(dig(given, "properties", "editedArgs")))
