"""Chat-completion streams, as model servers write them."""

import json


def chunk(finish=None, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def calling(name=None, arguments=None, **fields):
    return chunk(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


def stream(*frames):
    """A string is written as it is, and anything else as one frame of JSON."""
    return "".join(
        each if isinstance(each, str) else f"data: {json.dumps(each, ensure_ascii=False)}\n\n"
        for each in frames
    ).encode()


STOP, CALLED, DONE = chunk("stop"), chunk("tool_calls"), "data: [DONE]\n\n"
