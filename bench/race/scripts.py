"""What the agent answers.

A sentinel is one character, U+0100 + n, used nowhere else, so no renderer can split it
across text nodes. Within a page's life n only grows. A script is a function from
RunAgentInput to a list of writes: (seconds after the request, bytes, sentinel or None).
"""

import json
import re
from itertools import chain, pairwise

from race.content import markdown, records, turns, words

END = 300  # the last sentinel of a run; lower ones sample lag
RATE = 200  # deltas a second when paced


def cut(rng, text, count):
    """Start and end offsets of exactly `count` non-empty pieces."""
    at = [0, *sorted(rng.sample(range(1, len(text)), count - 1)), len(text)]
    return list(pairwise(at))


def pieces(rng, text, count=None):
    """By default about four characters each, as a model's tokens are."""
    return [text[a:b] for a, b in cut(rng, text, count or len(text) // 4)]


def sse(kind, **fields):
    event = json.dumps({"type": kind, **fields}, ensure_ascii=False, separators=(",", ":"))
    return f"data: {event}\n\n".encode()


def ending(sentinel):
    return f"\n\nThe end {chr(0x100 + sentinel)} of the answer."


def text_events(deltas, sentinel=END):
    """One assistant message: an event for each delta, the last one ending in the sentinel."""
    message = f"answer-{sentinel}"
    events = [
        sse("TEXT_MESSAGE_CONTENT", messageId=message, delta=d) for d in [*deltas, ending(sentinel)]
    ]
    events[0] = sse("TEXT_MESSAGE_START", messageId=message, role="assistant") + events[0]
    events[-1] += sse("TEXT_MESSAGE_END", messageId=message)
    return events


def at_once(events, sentinel=END):
    body = b"".join(events)
    return lambda _: [(0, body, sentinel)]


def hello(sentinel):
    return at_once(text_events([], sentinel), sentinel)


def burst(rng, count):
    return at_once(text_events(pieces(rng, markdown(rng, count * 4), count - 1)))


def answer(rng, text):
    return at_once(text_events(pieces(rng, text)))


def paced(rng, seconds, rate=RATE):
    """200 deltas, at random so as not to beat with the frame rate, begin with a sentinel."""
    text = markdown(rng, seconds * rate * 4)
    spans = cut(rng, text, seconds * rate - 1)
    prose = re.sub(r"```python|\(https:\S+\)", lambda m: "_" * len(m[0]), text)
    mid_word = [
        i for i, (a, _) in enumerate(spans) if a and re.fullmatch("[a-z]{2}", prose[a - 1 : a + 1])
    ]
    marks = {i: n for n, i in enumerate(sorted(rng.sample(mid_word, 200)), 1)}
    deltas = [
        (chr(0x100 + marks[i]) if i in marks else "") + text[a:b] for i, (a, b) in enumerate(spans)
    ]
    marks[len(deltas)] = END
    writes = [(i / rate, event, marks.get(i)) for i, event in enumerate(text_events(deltas))]
    return lambda _: writes


def history(rng, count):
    """The message just sent, then turns up to `count` messages; the last holds sentinel 0."""
    rest = turns(rng, count)
    rest[-1]["content"] += ending(0)
    return lambda run: [(0, sse("MESSAGES_SNAPSHOT", messages=run["messages"][-1:] + rest), 0)]


def state(rng, count):
    snapshot = records(rng, count * 500)
    patches = (
        {"op": "replace", "path": f"/rows/{rng.randrange(len(snapshot['rows']))}/score", "value": i}
        for i in range(count)
    )
    return at_once(
        [
            sse("STATE_SNAPSHOT", snapshot=snapshot),
            *(sse("STATE_DELTA", delta=[p]) for p in patches),
            *text_events([]),
        ]
    )


def tool_args(rng, count):
    args = json.dumps(records(rng, count * 20), separators=(",", ":"))
    return at_once([*call_events("call", pieces(rng, args, count), "saved"), *text_events([])])


def call_events(name, deltas, result):
    call = {"toolCallId": name}
    return [
        sse("TOOL_CALL_START", **call, toolCallName="save_rows", parentMessageId=f"{name}-by"),
        *(sse("TOOL_CALL_ARGS", **call, delta=delta) for delta in deltas),
        sse("TOOL_CALL_END", **call),
        sse("TOOL_CALL_RESULT", **call, messageId=f"{name}-result", role="tool", content=result),
    ]


def tool_calls(rng, count):
    events = []
    for n in range(count):
        args = json.dumps({"query": words(rng, 4, 10), "limit": n})
        events += call_events(f"call-{n}", pieces(rng, args, 5), json.dumps(records(rng, 300)))
    return at_once(events + text_events([]))


def reasoning(rng, count):
    deltas, thought = pieces(rng, markdown(rng, count * 4), count), {"messageId": "thought"}
    return at_once(
        [
            sse("REASONING_START", **thought),
            sse("REASONING_MESSAGE_START", **thought, role="reasoning"),
            *(sse("REASONING_MESSAGE_CONTENT", **thought, delta=delta) for delta in deltas),
            sse("REASONING_MESSAGE_END", **thought),
            sse("REASONING_END", **thought),
            *text_events([]),
        ]
    )


def raw_heavy(rng, count):
    """As LangGraph's adapter sends it: each token's source event, as RAW and again as rawEvent."""
    node = f"agent:{rng.getrandbits(128):032x}"
    metadata = {
        "langgraph_step": 1,
        "langgraph_node": "agent",
        "langgraph_triggers": ["branch:to:agent"],
        "langgraph_path": ["__pregel_pull", "agent"],
        "langgraph_checkpoint_ns": node,
        "checkpoint_ns": node,
        "ls_provider": "openai",
        "ls_model_type": "chat",
    }
    chunk = {
        "type": "AIMessageChunk",
        "id": "answer",
        "additional_kwargs": {},
        "response_metadata": {},
        "tool_calls": [],
        "invalid_tool_calls": [],
        "tool_call_chunks": [],
        "usage_metadata": None,
    }
    events = [sse("TEXT_MESSAGE_START", messageId="answer", role="assistant")]
    for delta in [*pieces(rng, markdown(rng, count * 4), count - 1), ending(END)]:
        source = {
            "event": "on_chat_model_stream",
            "name": "ChatOpenAI",
            "run_id": node,
            "tags": ["seq:step:1"],
            "parent_ids": [node, node],
            "metadata": metadata,
            "data": {"chunk": {**chunk, "content": delta}},
        }
        events.append(sse("RAW", event=source))
        events.append(sse("TEXT_MESSAGE_CONTENT", messageId="answer", delta=delta, rawEvent=source))
    return at_once([*events, sse("TEXT_MESSAGE_END", messageId="answer")])


def whole_run(script, request):
    ids = {"threadId": request["threadId"], "runId": request["runId"]}
    start, finish = ([(0, sse(kind, **ids), None)] for kind in ("RUN_STARTED", "RUN_FINISHED"))
    return chain(start, script(request), finish)
