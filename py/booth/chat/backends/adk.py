"""Google ADK, through ag-ui-adk. Its session holds the history, and a new thread starts from the
request's messages.
"""

from collections.abc import Mapping
from typing import Any

from booth.chat.backends.standard import Answers, Pause, Stateful, approval_schema, dig
from booth.chat.thread import Question, Reply, Thread
from booth.wire.events import Interrupt
from booth.wire.messages import ToolCall
from booth.wire.tolerance import Json, JsonObject

_CONFIRMATION = "adk_request_confirmation"
_STOCK_HINT = "Please approve or reject the tool call "  # the rest is meant for programmers
_ERRORS = ("BACKGROUND_EXECUTION_ERROR", "PENDING_TOOL_CALLS", "INTERRUPT_RESUME_REQUIRED")


class Adk(Stateful):
    name = "adk"

    def sent(self, event: Mapping[str, Any]) -> bool:
        return (
            dig(event, "snapshot", "_ag_ui_thread_id") is not None
            or event.get("toolCallName") == _CONFIRMATION
            or event.get("code") in _ERRORS
        )

    def asked(self, question: Question) -> bool:
        return "adk" in question.interrupt.get("metadata", {})

    def read_pause(self, thread: Thread, questions: list[Question]) -> Pause:
        """ADK gives the call an error as its result, and asks through a second call. The person
        is shown one call that waits. `resume` is read with or without `emit_interrupt_outcome`.
        """
        asking = {c.id: c.parsed() for c in thread.open_calls() if c.name == _CONFIRMATION}
        asked = [Question(_interrupt(*each), "resume") for each in asking.items()]
        others = [question for question in questions if question.interrupt["id"] not in asking]
        return Pause(asked + others, set(asking), {question.call_id for question in asked})

    def schema(self, question: Question) -> JsonObject | None:
        if _confirmation(question) is None:
            return super().schema(question)
        schema = approval_schema("confirmed")
        if (payload := dig(_confirmation(question), "payload")) is not None:
            schema["properties"]["payload"] = {"default": payload}
        return schema

    def reply(self, answers: Answers) -> Reply:
        """ADK acts only on the last batch of answers, and the adapter makes a batch for each
        message that asked. So the calls that asked go back, all in one message.
        """
        reply = super().reply(answers)
        if calls := [_call(q.interrupt["id"]) for q, _ in answers if _confirmation(q) is not None]:
            reply["messages"] = [
                {"id": f"asked-{calls[0]['id']}", "role": "assistant", "toolCalls": calls}
            ]
        return reply


def _call(name: str) -> ToolCall:
    return {"id": name, "type": "function", "function": {"name": _CONFIRMATION, "arguments": "{}"}}


def _confirmation(question: Question) -> Json:
    return dig(question.interrupt, "metadata", "adk", "toolConfirmation")


def _interrupt(name: str, request: Json) -> Interrupt:
    hint = str(dig(request, "toolConfirmation", "hint") or "")
    return {
        "id": name,
        "reason": "confirmation",
        "message": "" if hint.startswith(_STOCK_HINT) else hint,
        "toolCallId": str(dig(request, "originalFunctionCall", "id")),
        "metadata": {"adk": {"toolConfirmation": dig(request, "toolConfirmation") or {}}},
    }
