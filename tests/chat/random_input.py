"""Seeded JSON, patches and responses, sound and damaged."""

import copy

from booth.wire.simple import HELD_APPROVAL
from chat.driver import (
    FINISHED,
    STARTED,
    approval,
    call,
    event,
    interrupted,
    result,
    text,
)

KEYS = ["a", "b", "0", "1", "-", "", "~", "a/b"]
WORDS = ["", "x", "订单", "\ud83d", "\ude80", '{"a":', "1}", "\0", "\u2028", "```"]


def value(rng, depth=3):
    match rng.randrange(4 if depth else 2):
        case 2:
            return [value(rng, depth - 1) for _ in range(rng.randrange(4))]
        case 3:
            return {key: value(rng, depth - 1) for key in rng.sample(KEYS, rng.randrange(4))}
    return rng.choice([None, True, False, 0, 1, -2.5, 10**20, "", "a", "订单"])


def patch(rng):
    def pointer():
        tokens = rng.choices(["a", "b", "0", "1", "-", "~0", "a~1b"], k=rng.randrange(3))
        return "".join(f"/{token}" for token in tokens)

    kinds = ["add", "add", "add", "remove", "replace", "move", "copy", "test"]
    return [
        {"op": rng.choice(kinds), "path": pointer(), "from": pointer(), "value": value(rng, 2)}
        for _ in range(rng.randrange(4))
    ]


def damaged(rng, document):
    """The document with one value changed or gone, somewhere inside."""
    if not document or not isinstance(document, dict | list) or rng.random() < 0.1:
        return rng.choice([value(rng, 1), "\0", "\0" + "1", "\ud800", "user-1", -1, 2, 1e300])
    changed = copy.copy(document)
    key = rng.choice(list(changed) if isinstance(changed, dict) else range(len(changed)))
    if rng.random() < 0.1:
        del changed[key]
    else:
        changed[key] = damaged(rng, changed[key])
    return changed


def snapshot(rng, name):
    def message():
        function = {"name": "find", "arguments": "{}"}
        calls = [{"id": name(), "type": "function", "function": function}]
        return {"id": name()} | rng.choice(
            [
                {"role": "user", "content": "again"},
                {"role": "user", "content": [{"type": "text", "text": "parts"}]},
                {"role": "assistant", "content": "whole"},
                {"role": "assistant", "toolCalls": calls},
                {"role": "tool", "toolCallId": name(), "content": "found"},
                {"role": "reasoning", "content": "hm"},
                {"role": "activity", "activityType": "plan", "content": {}},
            ]
        )

    return event("MESSAGES_SNAPSHOT", messages=[message() for _ in range(rng.randrange(5))])


def passage(rng, name):
    """A few events that belong together."""
    one, deltas = name(), rng.choices(WORDS, k=rng.randrange(4))
    owner = rng.choice([{}, {}, {"subagentRunId": "helper"}])
    parent = rng.choice([{}, {"parentMessageId": name()}])
    tool = rng.choice(["find", "paint", "pay"])
    chunk = rng.choice(["TEXT_MESSAGE_CHUNK", "REASONING_MESSAGE_CHUNK"])
    sealed = {"subtype": rng.choice(["message", "tool-call"]), "encryptedValue": "x"}
    plan = {"messageId": rng.choice([one, "plan"]), "activityType": "plan"}
    return rng.choice(
        [
            text(one, *deltas, role=rng.choice(["assistant"] * 5 + ["user"]), **owner),
            call(one, tool, **parent),
            [*call(one, tool, **parent), result(one)],
            [result(name(), message_id=one)],
            [event(chunk, messageId=one, delta=delta, **owner) for delta in deltas],
            [event("TOOL_CALL_CHUNK", toolCallId=one, toolCallName=tool, delta=d) for d in deltas],
            [event("THINKING_TEXT_MESSAGE_START"), event("THINKING_TEXT_MESSAGE_END")],
            [event("REASONING_ENCRYPTED_VALUE", entityId=name(), **sealed)],
            [event("STATE_SNAPSHOT", snapshot=value(rng))],
            [event("STATE_DELTA", delta=patch(rng)) for _ in deltas],
            [event("ACTIVITY_SNAPSHOT", content={"a": value(rng)}, **plan)],
            [event("ACTIVITY_DELTA", patch=patch(rng), **plan)],
            [event(kind, stepName=one) for kind in ("STEP_STARTED", "STEP_FINISHED")],
            [
                event("SUBAGENT_STARTED", subagentRunId=one, name="helper"),
                event("SUBAGENT_FINISHED", subagentRunId=one),
            ],
            [event("CUSTOM", name=rng.choice(["on_interrupt", "ping"]), value=value(rng))],
            [event("CUSTOM", name=HELD_APPROVAL, value={"id": one})],
            [event("RAW", event=value(rng))],
            [snapshot(rng, name)],
        ]
    )


def response(rng, unruly):
    """An unruly server uses its ids again, shuffles its events and damages some."""

    def name():
        return rng.choice(["a", "b", "c", "user-1"]) if unruly else f"id-{rng.getrandbits(40)}"

    events = [each for _ in range(rng.randrange(7)) for each in passage(rng, name)]
    called = sorted({each["toolCallId"] for each in events if "toolCallName" in each})
    asks = interrupted(*map(approval, called or ["none"]))
    ends = [[FINISHED], [FINISHED], [asks], [event("RUN_ERROR", message="no")], []]
    events = [STARTED, *events, *rng.choice(ends)]
    if rng.random() < 0.5:
        events = [each | {"timestamp": 17 * 10**11 + rng.randrange(9999)} for each in events]
    for _ in range(rng.randrange(3) * unruly):
        at = rng.randrange(1, len(events) + 1)
        extra = {rng.choice(["role", "name", "metadata", "delta"]): value(rng, 1)}
        events[at:at] = rng.choice([passage(rng, name), [snapshot(rng, name)], [STARTED]])
        at = rng.randrange(len(events))
        events[at] = rng.choice([events[at], events[at] | extra, damaged(rng, events[at])])
        if not isinstance(events[at], dict):
            events[at] = {}
    return events


def pieces(rng, whole):
    cuts = sorted(rng.choices(range(len(whole) + 1), k=rng.randrange(8)))
    return [whole[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
