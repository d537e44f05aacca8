"""Folds a captured stream, with effects off."""

import codecs

from booth.chat import history
from booth.chat.actions import Closed, Received
from booth.chat.items import Entry
from booth.chat.reducer import update
from booth.chat.request import run_input, thread_json
from booth.chat.thread import Run, Thread
from booth.wire import dialects
from booth.wire.decode import Decoded
from booth.wire.events import Event
from booth.wire.messages import RunInput, parse_run_input
from booth.wire.stream import condense

_READ_SIZE = 2**18


def thread_for(request: RunInput | None) -> Thread:
    """The thread as it stood when this request went out."""
    request = request or {"threadId": "replay", "runId": "replay", "messages": []}
    run = Run(request["runId"], 0, 0, {"tools": request.get("tools", [])}, link="open")
    thread = Thread(request["threadId"], state=request.get("state", {}), run=run)
    return _with_answers_marked(history.merge(thread, request["messages"]))


def _with_answers_marked(thread: Thread) -> Thread:
    """A closing tool message for a tool that the page did not offer is the person's decision."""
    offered = {tool["name"] for tool in thread.active.offer.get("tools", [])}
    for item in thread.timeline.backward():
        if not isinstance(item, Entry) or item.role != "tool":
            break
        if (call := thread.call(item.fields["toolCallId"])) and call.name not in offered:
            thread = thread.put(item._replace(is_answer=True)).put_call(call._replace(result=None))
    return thread


def receive(thread: Thread, decoded: Decoded[Event]) -> Thread:
    if not (run := thread.run) or not (decoded.events or decoded.fault):
        return thread
    thread = update(thread, Received(run.id, 0, condense(decoded.events))).thread
    if decoded.fault:
        thread = update(thread, Closed(run.id, "malformed", decoded.fault)).thread
    return thread


def play(thread: Thread, stream: str) -> Thread:
    run_id = thread.active.id
    reader = dialects.recognize(stream).reader(dialects.RunContext(run_input(thread)))
    for start in range(0, len(stream), _READ_SIZE):
        thread = receive(thread, reader.feed(stream[start : start + _READ_SIZE]))
        if not thread.run:
            return thread
    return update(receive(thread, reader.close()), Closed(run_id, "ended")).thread


def replay(stream: bytes, request: bytes | None = None) -> str:
    """Raises ValueError if `request` is not a RunAgentInput."""
    start = None if request is None else parse_run_input(request.removeprefix(codecs.BOM_UTF8))
    return thread_json(play(thread_for(start), stream.decode("utf-8", "replace")))
