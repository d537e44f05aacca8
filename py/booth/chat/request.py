"""What the thread looks like from outside: the request that it sends, and its public JSON."""

from typing import Any

from pydantic_core import from_json

from booth.chat import history, problems
from booth.chat.thread import Thread
from booth.wire.jsontext import dump_json
from booth.wire.messages import PROTOCOL_VERSION, RunInput
from booth.wire.tolerance import JsonObject


def run_input(thread: Thread) -> RunInput:
    run, reply = thread.active, thread.undelivered
    left_out = {"activity", *thread.omitted}
    messages: list[Any] = [m for m in history.messages_of(thread) if m["role"] not in left_out]
    for message in messages:
        for call in message.get("toolCalls", ()):
            if (held := thread.call(call["id"])) and held.status == "cancelled":
                call["function"]["arguments"] = _completed_json(call["function"]["arguments"])
    props = run.offer.get("forwardedProps", {}) | _take_props(messages)
    # Older servers refuse a request that lacks any of the last four.
    request: RunInput = {
        "threadId": _thread_id(thread),
        "runId": run.id,
        "messages": messages + reply.get("messages", []),
        "state": {} if thread.state is None else thread.state,
        "tools": run.offer.get("tools", []),
        "context": run.offer.get("context", []),
        "forwardedProps": props | reply.get("forwardedProps", {}),
    }
    if "protocolVersion" not in left_out:
        request["protocolVersion"] = PROTOCOL_VERSION
    if "resume" in reply:
        request["resume"] = reply["resume"]
    return request


def _take_props(messages: list[Any]) -> JsonObject:
    """A user message, such as a press in an A2UI surface, may hold props for the run it starts."""
    props = None
    for message in messages:
        has_props = message["role"] == "user" and "forwardedProps" in message.get("metadata", {})
        props = message.pop("metadata")["forwardedProps"] if has_props else None
    if not isinstance(props, dict):
        return {}
    # `command` answers LangGraph's questions, which a message from an imported file must not do.
    return {name: value for name, value in props.items() if name.casefold() != "command"}


def _thread_id(thread: Thread) -> str:
    """Made of two UUIDs, so that it is still one, and a copy of the conversation has another."""
    return thread.id[:24] + thread.server_thread[-12:] if thread.server_thread else thread.id


def _completed_json(arguments: str) -> str:
    """Stop can cut arguments short, and providers refuse a history with broken JSON."""
    try:
        return dump_json(from_json(arguments, allow_partial="trailing-strings"))
    except ValueError:
        return "{}"


def thread_json(thread: Thread) -> str:
    """What `booth replay` prints and `window.booth.thread()` returns."""
    outcome, problem = (
        (thread.ending.outcome, thread.ending.problem) if thread.ending else (None,) * 2
    )
    if thread.run and thread.run.link == "lost":
        outcome, problem = "truncated", problems.CUT_SHORT["dropped"]
    error: JsonObject | None = None
    if problem:
        extras = {"code": problem.code, "hint": problem.fill(problem.hint)}
        error = {"message": problem.fill(problem.message)} | {k: v for k, v in extras.items() if v}
    asked = [q for q in thread.questions if q.channel not in ("tool", "page") and not q.decision]
    return dump_json(
        {
            "messages": history.messages_of(thread),
            "state": thread.state,
            "interrupts": [question.interrupt for question in asked],
            "error": error,
            "outcome": outcome,
        }
    )
