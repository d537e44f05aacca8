"""LangGraph, through ag-ui-langgraph: `interrupt()`, and LangChain's HumanInTheLoopMiddleware.

Its checkpoint holds the history, and a new thread starts from the request's messages and state.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pydantic_core import from_json

from booth.chat.backends.standard import (
    Answers,
    NoWayToRefuse,
    Pause,
    Stateful,
    amended,
    approval_schema,
    dig,
    interrupt_from,
)
from booth.chat.items import Call
from booth.chat.patch import same
from booth.chat.problems import ENDED_BY, QUESTIONS_ALIKE
from booth.chat.thread import Question, Reply, Thread
from booth.wire.events import Custom, Interrupt
from booth.wire.finish_reasons import CUT_SHORT_CODES
from booth.wire.jsontext import dump_json
from booth.wire.tolerance import Json, JsonObject

REASON = "langgraph:interrupt"
_ID = re.compile("[0-9a-f]{32}")
_ID_IN_REPR = re.compile(r"id='(\w+)'\)$")  # older adapters send the interrupt's repr()
_RAW_EVENTS = ("on_chain_start", "on_chain_stream", "on_chat_model_stream")
_SHOWN = {"message", "toolCallId", "tool_call_id", "responseSchema", "response_schema"}
_FINISH_REASONS = (
    ["finish_reason"],  # chat completions and Gemini
    ["incomplete_details", "reason"],  # OpenAI's Responses API
    ["stop_reason"],  # Anthropic
    ["done_reason"],  # Ollama
)
_STOCK_DESCRIPTION = "Tool execution requires approval\n"  # it goes on to repeat the call


def read_custom(event: Custom, fallback_id: str) -> Interrupt:
    """The interrupt in an `on_interrupt` event. Its id and schema are only in `rawEvent`."""
    value, raw = event["value"], event.get("rawEvent")
    if isinstance(value, str):
        with suppress(ValueError):
            value = from_json(value)
    found = _ID_IN_REPR.search(raw[-100:]) if isinstance(raw, str) else None
    name = found[1] if found else dig(raw, "id")
    interrupt = interrupt_from(name if isinstance(name, str) else fallback_id, value, REASON)
    if not isinstance(value, dict):
        interrupt["message"] = value if isinstance(value, str) else dump_json(value)
    if isinstance(call_id := dig(value, "tool_call_id"), str):
        interrupt.setdefault("toolCallId", call_id)
    if isinstance(schema := dig(raw, "response_schema") or dig(value, "response_schema"), dict):
        interrupt["responseSchema"] = schema
    interrupt["metadata"] = {"langgraph": {"raw": value}}
    return interrupt


class LangGraph(Stateful):
    name = "langgraph"

    def sent(self, event: Mapping[str, Any]) -> bool:
        messages = dig(event, "snapshot", "messages")
        if isinstance(messages, list) and messages:
            return dig(messages[0], "type") in ("human", "system")
        return event["type"] == "RAW" and dig(event, "event", "event") in _RAW_EVENTS

    def asked(self, question: Question) -> bool:
        interrupt = question.interrupt
        return interrupt["reason"] == REASON or "langgraph" in interrupt.get("metadata", {})

    def read_pause(self, thread: Thread, questions: list[Question]) -> Pause:
        if code := "" if questions else _why_cut_short(thread.state):
            return Pause([], problem=ENDED_BY[code]._replace(code=code))
        names = [q.interrupt["id"] for q in questions if q.channel == "command"]
        if len(names) > 1 and not all(map(_ID.fullmatch, names)) and not thread.format_1:
            return Pause([], problem=QUESTIONS_ALIKE)  # as with `emit_raw_events=False`
        # `emit_interrupt_outcome` repeats each pause, but leaves out `interrupt()`'s own schema.
        schemas = {each["id"]: each.get("responseSchema") for each in thread.active.pauses}
        calls = thread.open_calls()
        read: list[Question] = []
        for question in questions:
            if schema := schemas.get(question.interrupt["id"]):
                question = amended(question, responseSchema=schema)
            read += [*_reviews(question, calls)] or [question]
        if len(read) == len(calls) == 1 and read[0].channel == "command" and not _review(read[0]):
            # A pause inside a tool names no call. It cannot be inside one of the page's tools.
            offered = {tool["name"] for tool in thread.active.offer.get("tools", [])}
            if not read[0].call_id and calls[0].name not in offered:
                read = [amended(read[0], toolCallId=calls[0].id)]
        return Pause(read)

    def schema(self, question: Question) -> JsonObject | None:
        if not (review := _review(question)):
            return super().schema(question)
        choices = _choices(review)
        if "approve" in choices or "edit" in choices:
            return approval_schema(reason="reason" * ("reject" in choices), edits="edit" in choices)
        return {"type": "string"}

    def details(self, question: Question) -> Json:
        if review := _review(question):
            action = {"name": review.get("name"), "args": review.get("args")}
            return None if question.call_id else action
        raw = _raw(question)
        return raw if isinstance(raw, dict) and raw.keys() - _SHOWN else None

    def encode(self, question: Question, answer: Json) -> Json:
        return _decision(review, answer) if (review := _review(question)) else answer

    def reply(self, answers: Answers) -> Reply:
        """By id, in `command`: only that form answers no other question than the one meant, takes
        several answers, and keeps the text "12345" from becoming a number.
        """
        by_id: JsonObject = {}
        for question, payload in answers:
            if batch := _review(question).get("batch"):
                by_id.setdefault(str(batch), {"decisions": []})["decisions"].append(payload)
            else:
                by_id[question.interrupt["id"]] = payload
        if all(map(_ID.fullmatch, by_id)):
            resume: Json = by_id
        elif answers[0][0].channel == "resume" and not _review(answers[0][0]).get("batch"):
            return super().reply(answers)
        elif len(by_id) == 1:
            (resume,) = by_id.values()
        else:  # asked in format 1. With no ids a graph takes one answer, so a no stands for all
            resume = next((each for q, each in answers if not q.is_accepted), answers[0][1])
        return {"forwardedProps": {"command": {"resume": resume}}}


def _why_cut_short(state: Json) -> str:
    """The adapter ends such a run as a success, but the state has what the provider said."""
    messages = dig(state, "messages")
    said = dig(messages[-1], "response_metadata") if isinstance(messages, list) and messages else {}
    reasons = (str(dig(said, *path)).lower() for path in _FINISH_REASONS)
    return next((CUT_SHORT_CODES[each] for each in reasons if each in CUT_SHORT_CODES), "")


def _raw(question: Question) -> Json:
    return dig(question.interrupt, "metadata", "langgraph", "raw")


def _review(question: Question) -> JsonObject:
    """The call that the middleware asks about, and the decisions that it allows."""
    review = dig(question.interrupt, "metadata", "langgraph", "review")
    return review if isinstance(review, dict) else {}


def _choices(review: JsonObject) -> list[Json]:
    return choices if isinstance(choices := review.get("choices"), list) else []


def _reviews(question: Question, calls: list[Call]) -> Iterator[Question]:
    """A question for each call in the middleware's pause. Takes their calls out of `calls`."""
    raw, name = _raw(question), question.interrupt["id"]
    actions, configs = dig(raw, "action_requests"), dig(raw, "review_configs")
    if dig(raw, "type") == "tool_approval":
        schema = dump_json(question.interrupt.get("responseSchema"))
        kinds = ("approve", "edit", "reject", "respond")
        # With no schema, the server refuses a decision that it does not allow.
        choices = [kind for kind in kinds if f'"const":"{kind}"' in schema] or ["approve", "reject"]
        yield _reviewing(question, raw, calls, choices=choices)
    elif isinstance(actions, list) and isinstance(configs, list):
        allowed = {str(dig(c, "action_name")): dig(c, "allowed_decisions") for c in configs}
        for number, action in enumerate(actions):
            part = amended(question, id=f"{name}-{number}" if number else name)
            choices = allowed.get(str(dig(action, "name"))) or []
            yield _reviewing(part, action, calls, choices=choices, batch=name)


def _reviewing(question: Question, action: Json, calls: list[Call], **review: Json) -> Question:
    review |= {"name": dig(action, "name"), "args": dig(action, "args")}
    description = str(dig(action, "description") or "")
    alike = (c for c in calls if c.name == review["name"] and same(c.parsed(), review["args"]))
    call = next((each for each in alike if question.call_id in ("", each.id)), None)
    if call:
        calls.remove(call)
    return amended(
        question,
        message="" if description.startswith(_STOCK_DESCRIPTION) else description,
        toolCallId=call.id if call else "",
        metadata={"langgraph": {"review": review}},
    )


def _decision(review: JsonObject, answer: Json) -> JsonObject:
    choices = _choices(review)
    if isinstance(answer, str):
        return {"type": "respond", "message": answer}
    if dig(answer, "approved") is not True:
        if "reject" not in choices:
            raise NoWayToRefuse
        return {"type": "reject"} | ({"message": why} if (why := dig(answer, "reason")) else {})
    if "editedArgs" not in answer and "approve" in choices:
        return {"type": "approve"}
    action = {"name": review.get("name"), "args": answer.get("editedArgs", review.get("args"))}
    return {"type": "edit", "edited_action": action}
