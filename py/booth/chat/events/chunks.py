"""Shorthands, spelled out: `*_CHUNK` events, and the `THINKING_*` ones from before 1.0."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from booth.chat.events.ordering import Violation, owner_of
from booth.chat.thread import Lane, Thread
from booth.wire.tolerance import JsonObject


class _Shape(NamedTuple):
    id_field: str
    start: str
    content: str
    end: str
    fixed: tuple[str, ...]  # what a later chunk may repeat, but not change


_SHAPES = {
    "TEXT_MESSAGE_CHUNK": _Shape(
        "messageId",
        "TEXT_MESSAGE_START",
        "TEXT_MESSAGE_CONTENT",
        "TEXT_MESSAGE_END",
        ("role", "name"),
    ),
    "REASONING_MESSAGE_CHUNK": _Shape(
        "messageId",
        "REASONING_MESSAGE_START",
        "REASONING_MESSAGE_CONTENT",
        "REASONING_MESSAGE_END",
        (),
    ),
    "TOOL_CALL_CHUNK": _Shape(
        "toolCallId",
        "TOOL_CALL_START",
        "TOOL_CALL_ARGS",
        "TOOL_CALL_END",
        ("toolCallName", "parentMessageId"),
    ),
}
_ENDS_ALL_LANES = {"RUN_STARTED", "RUN_FINISHED", "RUN_ERROR", "MESSAGES_SNAPSHOT"}
_ENDS_NO_LANE = {
    "RAW",
    "ACTIVITY_SNAPSHOT",
    "ACTIVITY_DELTA",
    "REASONING_ENCRYPTED_VALUE",
    "SUBAGENT_STARTED",
}
_THINKING = {
    "THINKING_START": "REASONING_START",
    "THINKING_END": "REASONING_END",
    "THINKING_TEXT_MESSAGE_START": "REASONING_MESSAGE_START",
    "THINKING_TEXT_MESSAGE_CONTENT": "REASONING_MESSAGE_CONTENT",
    "THINKING_TEXT_MESSAGE_END": "REASONING_MESSAGE_END",
}


def expand(thread: Thread, event: Any) -> tuple[Thread, list[Any]]:
    kind = event["type"]
    if kind in _SHAPES:
        return _expand_chunk(thread, event)
    if kind in _THINKING:
        thread, event = _as_reasoning(thread, event)
    lanes = thread.active.lanes
    if not lanes or kind in _ENDS_NO_LANE:
        return thread, [event]
    owners = sorted(lanes) if kind in _ENDS_ALL_LANES else [owner_of(event)]
    ends = [_end(owner, lanes[owner], event) for owner in owners if owner in lanes]
    for owner in owners:
        lanes = lanes.discard(owner)
    return thread.with_run(lanes=lanes), [*ends, event]


def _expand_chunk(thread: Thread, chunk: JsonObject) -> tuple[Thread, list[Any]]:
    kind, lanes = chunk["type"], thread.active.lanes
    shape = _SHAPES[kind]
    name, owner = chunk.get(shape.id_field), _lane_owner(thread, chunk)
    lane, spelled = lanes.get(owner), []
    if lane and lane.kind == kind and name in (None, lane.id):
        for field in shape.fixed:
            if chunk.get(field) not in (None, lane.start.get(field)):
                raise Violation(f"{field} changes from {lane.start.get(field)!r} in {lane.id!r}")
    else:
        for needed in (shape.id_field, *({"toolCallName"} & {*shape.fixed})):
            if chunk.get(needed) is None:
                raise Violation(f"{needed} is missing from the first chunk")
        start = {**chunk, "type": shape.start}
        if "role" in shape.fixed:
            start["role"] = chunk.get("role") or "assistant"
        spelled = [_end(owner, lane, chunk), start] if lane else [start]
        lane = Lane(kind, chunk[shape.id_field], start)
        thread = thread.with_run(lanes=lanes.insert(owner, lane))
    content = {"type": shape.content, shape.id_field: lane.id, "delta": chunk.get("delta") or ""}
    return thread, [*spelled, {**chunk, **content}]


def _lane_owner(thread: Thread, chunk: JsonObject) -> str:
    if owner := owner_of(chunk):
        return owner
    name = chunk.get(_SHAPES[chunk["type"]].id_field)
    owners = list(_lanes_of(thread, chunk["type"], name))
    if not owners or "" in owners:
        return ""
    if len(owners) > 1:
        raise Violation("it names no id and no subagent, and several could be meant")
    return owners[0]


def _lanes_of(thread: Thread, kind: str, name: str | None) -> Iterator[str]:
    for owner, lane in thread.active.lanes.items():
        if lane.kind == kind and name in (None, lane.id):
            yield owner


def _end(owner: str, lane: Lane, cause: JsonObject) -> JsonObject:
    shape, stamp = _SHAPES[lane.kind], cause.get("timestamp")
    return {"type": shape.end, shape.id_field: lane.id, "subagentRunId": owner, "timestamp": stamp}


def _as_reasoning(thread: Thread, event: JsonObject) -> tuple[Thread, JsonObject]:
    """They have no ids, and only one is open at a time."""
    kind, run = _THINKING[event["type"]], thread.active
    name = prefix = f"{run.id}-thinking"
    if kind == "REASONING_MESSAGE_START":
        name = f"{prefix}-{thread.marks}"
        thread = thread.new_mark()[0]
    elif kind.startswith("REASONING_MESSAGE"):
        names = (each for family, each in run.open if family == "reasoning message")
        name = max((each for each in names if each.startswith(prefix)), default=prefix)
    return thread, {**event, "type": kind, "messageId": name, "role": "reasoning"}
