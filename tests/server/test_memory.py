"""Readers that stop reading must not make the server grow."""

import json
import socket
import tracemalloc

from booth.server.gateway.frames import BATCH_BYTES
from booth.server.limits import MB
from server.rig import FINISHED, STARTED, frames_of, numbered


def stall(visitor, stack, run):
    """Joins a run, reads the head of the answer, and then no more."""
    connection = stack.enter_context(socket.socket())
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(20)
    connection.connect(("127.0.0.1", visitor.base_url.port))
    body = json.dumps({"runId": run})
    connection.sendall(
        f"POST /api/agent HTTP/1.1\r\nHost: localhost\r\nLast-Event-ID: 1\r\n"
        f"Cookie: booth_visitor={visitor.cookies['booth_visitor']}\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    received = b""
    while b"id: 2" not in received:
        received += connection.recv(1024)


async def large(request, visitor):
    yield json.loads(STARTED)
    yield {"type": "CUSTOM", "name": "large", "value": "x" * (16 * MB)}
    yield json.loads(FINISHED)


def finish(visitor, run):
    with visitor.stream(
        "POST", "api/agent", json={"threadId": "t", "runId": run, "messages": []}
    ) as answer:
        assert sum(map(len, answer.iter_raw())) > 16 * MB


def growth(stack):
    tracemalloc.start()
    stack.callback(tracemalloc.stop)
    return lambda: tracemalloc.get_traced_memory()[0] / MB


def test_a_stalled_reader_holds_no_copy_of_a_large_frame(gateway, store, stack):
    visitor = gateway(store, large)
    finish(visitor, "r")
    grown = growth(stack)
    for _ in range(10):
        stall(visitor, stack, "r")
    finish(visitor, "r")  # by now, each of the others has filled its socket
    assert grown() < (40 if store else 8)


def test_a_stalled_reader_does_not_keep_a_log_that_was_dropped(gateway, stack):
    visitor = gateway(None, large, embedded_bytes=20 * MB)
    grown = growth(stack)
    for run in "abcde":
        finish(visitor, run)
        stall(visitor, stack, run)
    assert grown() < 25


def test_frames_around_the_size_of_a_batch_resume_whole(gateway, upstream, store):
    visitor = gateway(store)
    overhead = len("id: 2\ndata: \n\n")
    sizes = [BATCH_BYTES - overhead + more for more in (0, 1, 2)] + [5, 20 * BATCH_BYTES, 5]
    data = [STARTED, *("y" * size for size in sizes), FINISHED]
    whole = list(enumerate(data, 1))
    with visitor.watch() as live:
        upstream.end(*data)
        assert numbered(live) == whole
    for cursor in range(len(whole)):
        assert numbered(frames_of(visitor.run(after=cursor))) == whole[cursor:]
