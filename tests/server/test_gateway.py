"""The gateway's contract, on both kinds of log."""

import asyncio
import itertools
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import Response

from server.rig import (
    DROP,
    FINISHED,
    STARTED,
    Visitor,
    error_code,
    frames_of,
    numbered,
    run_input,
    until,
)


def test_a_run_goes_on_without_its_reader_and_resumes_from_any_frame(gateway, upstream, store):
    visitor = gateway(store)
    upstream.send(STARTED)
    with visitor.watch() as frames:
        assert next(frames).data == STARTED
    upstream.write(
        '\ufeffx\r\nid: 9\r\ndata:{ "a":\r\ndata: "订\u2028"}\r\n\r\n: ping\n\n'.encode()
    )
    upstream.end("id: 4", FINISHED)
    whole = list(enumerate([STARTED, '{ "a":\n"订\u2028"}', "id: 4", FINISHED], 1))

    assert numbered(frames_of(visitor.run())) == whole
    for cursor in range(4):
        assert numbered(frames_of(visitor.run(after=cursor))) == whole[cursor:]
    done = visitor.run(after=4)
    assert (done.status_code, done.headers["booth-gateway"]) == (204, "1")
    assert [json.loads(body) for _, body in upstream.requests] == [run_input()]


def test_a_cursor_never_starts_a_run(gateway, upstream, store):
    gone = gateway(store).run(after=0)
    assert (gone.status_code, gone.json()["statusCode"]) == (410, 410)
    assert gone.headers["booth-gateway"] == "1"
    assert upstream.requests == []


def test_requests_that_race_start_one_run(gateway, upstream, store):
    visitor = gateway(store)
    upstream.end(STARTED, FINISHED)
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda _: numbered(frames_of(visitor.run())), range(8)))
    assert answers == [[(1, STARTED), (2, FINISHED)]] * 8
    assert len(upstream.requests) == 1


def test_stop_cancels_upstream_and_other_readers_see_it(gateway, upstream, store):
    visitor = gateway(store)
    upstream.send(STARTED)
    with visitor.watch() as frames:
        next(frames)
        assert visitor.stop().status_code == 204
        assert error_code(frames) == "booth.stopped"
    assert upstream.hung_up.wait(3)


def test_stop_before_the_agent_has_answered_cancels_it(gateway, upstream, store):
    visitor = gateway(store)
    upstream.may_answer.clear()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(visitor.run)
        until(lambda: upstream.requests)
        visitor.stop()
        assert error_code(frames_of(waiting.result())) == "booth.stopped"
    assert upstream.hung_up.wait(3)


def test_a_stop_that_overtakes_its_start_prevents_it(gateway, upstream, store):
    visitor = gateway(store)
    assert visitor.stop().status_code == 204
    assert error_code(frames_of(visitor.run())) == "booth.stopped"
    assert upstream.requests == []


def test_a_late_stop_leaves_a_finished_run_finished(gateway, upstream, store):
    visitor = gateway(store)
    upstream.send(STARTED, FINISHED, "[DONE]")
    with visitor.watch() as frames:
        assert [next(frames).id for _ in range(3)] == ["1", "2", "3"]
        visitor.stop()
        assert list(frames) == []


def test_another_visitor_can_neither_read_nor_stop_a_run(gateway, upstream, store):
    visitor = gateway(store)
    upstream.send(STARTED)
    with visitor.watch() as frames, Visitor(visitor.base_url) as other:
        assert other.run(after=0).status_code == 410
        other.stop()
        upstream.end(FINISHED)
        assert numbered(frames) == [(1, STARTED), (2, FINISHED)]


@pytest.mark.parametrize(("status", "kind"), [(429, "application/json"), (200, "text/html")])
def test_what_is_no_stream_is_passed_on_to_joiners_too(gateway, upstream, store, status, kind):
    visitor = gateway(store, refusal_bytes=100)
    headers = {"content-type": kind, "retry-after": "7"}
    upstream.answer = Response(b"x" * 500, status, {**headers, "set-cookie": "a=b"})
    for answer in (visitor.run(), visitor.run(), visitor.run(after=0)):
        assert (answer.status_code, answer.content) == (status, b"x" * 100)
        assert answer.headers.items() >= {**headers, "booth-gateway": "1"}.items()
        assert "set-cookie" not in answer.headers
    assert len(upstream.requests) == 1


def test_an_unreachable_agent_is_a_502_that_leaks_nothing(gateway, caplog):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        answer = gateway(agent=f"http://me:secret@127.0.0.1:{port}/?key=secret").run()
    assert (answer.status_code, answer.headers["booth-gateway"]) == (502, "1")
    assert "could not reach" in answer.json()["message"]
    assert "secret" not in answer.text + caplog.text


@pytest.mark.parametrize(("tail", "kept"), [(FINISHED, [FINISHED]), (FINISHED[:20], [])])
def test_a_dropped_stream_ends_cleanly_with_only_whole_frames(gateway, upstream, tail, kept):
    upstream.write(f"data: {STARTED}\n\ndata: {tail}".encode())
    upstream.write(DROP)
    assert [frame.data for frame in frames_of(gateway().run())] == [STARTED, *kept]


def test_frames_that_come_with_the_head_and_the_break_are_kept(gateway, store):
    frame = f"data: {STARTED}\n\n".encode()
    head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked"
    with socket.create_server(("127.0.0.1", 0)) as agent, ThreadPoolExecutor() as pool:
        answer = pool.submit(gateway(store, f"http://127.0.0.1:{agent.getsockname()[1]}").run)
        with agent.accept()[0] as connection:
            while not connection.recv(2**16).endswith(b"}"):
                pass
            connection.sendall(b"%b\r\n\r\n%x\r\n%b\r\n" % (head, len(frame), frame))
        assert numbered(frames_of(answer.result())) == [(1, STARTED)]


def test_runs_that_write_at_once_keep_their_own_frames_when_one_is_stopped(gateway, store):
    async def agent(run, visitor):
        yield json.loads(STARTED)
        for number in itertools.count() if run["runId"] == "endless" else range(100):
            yield {"type": "CUSTOM", "name": run["runId"], "value": number}
            await asyncio.sleep(0.001)

    def events(frames):
        return [(int(frame.id), *json.loads(frame.data).values()) for frame in frames]

    visitor = gateway(store, agent)
    with visitor.watch("endless") as endless, ThreadPoolExecutor() as pool:
        answers = {run: pool.submit(visitor.run, run) for run in "abc"}
        seen = [next(endless) for _ in range(20)]
        visitor.stop("endless")
        seen += endless
        for run, answer in answers.items():
            expected = [(number + 2, "CUSTOM", run, number) for number in range(100)]
            assert events(frames_of(answer.result()))[1:] == expected
    assert error_code(seen) == "booth.stopped"
    assert frames_of(visitor.run("endless", after=0)) == seen


def test_a_quiet_run_sends_heartbeats(gateway, store):
    with gateway(store, heartbeat_seconds=0.1).stream("POST", "api/agent", json=run_input()) as run:
        assert next(run.iter_lines()) == ": heartbeat"


def test_a_run_is_cancelled_only_when_nobody_comes_back(gateway, upstream, store):
    visitor = gateway(store, heartbeat_seconds=0.1, abandoned_seconds=0.5)
    with visitor.stream("POST", "api/agent", json=run_input()) as run:
        lines = run.iter_lines()
        assert {next(lines) for _ in range(16)} == {": heartbeat", ""}
    assert upstream.hung_up.wait(5)
    assert error_code(frames_of(visitor.run(after=0))) == "booth.abandoned"


def test_a_log_expires(gateway, upstream, store):
    visitor = gateway(store, keep_seconds=0.3)
    upstream.end(STARTED, FINISHED)
    assert len(frames_of(visitor.run())) == 2
    until(lambda: visitor.run(after=0).status_code == 410)


def test_a_run_past_the_log_limit_ends_with_an_error(gateway, upstream, store):
    visitor = gateway(store, log_bytes=1000)
    upstream.send(STARTED)
    with visitor.watch() as frames:
        assert next(frames).data == STARTED
        upstream.send("x" * 1000)
        assert error_code(frames) == "booth.log_limit"
    assert upstream.hung_up.wait(3)


def test_a_full_embedded_log_forgets_the_oldest_finished_run(gateway, upstream):
    visitor = gateway(embedded_bytes=250_000)
    for run in "abc":
        upstream.end("x" * 100_000, FINISHED)
        assert frames_of(visitor.run(run))[-1].data == FINISHED
    assert [visitor.run(run, after=0).status_code for run in "abc"] == [410, 200, 200]
    upstream.send("x" * 300_000)
    assert error_code(frames_of(visitor.run("d"))) == "booth.log_limit"


def test_runs_are_limited_for_each_visitor_and_in_all(gateway, store):
    visitor = gateway(store, runs_per_visitor=1, runs=2)
    url = visitor.base_url
    with Visitor(url) as second, Visitor(url) as third, visitor.watch("a"), second.watch("a"):
        assert visitor.run("b").status_code == 429
        assert third.run("a").status_code == 503
        visitor.stop("a")
        with visitor.watch("b"):
            assert third.run("a").status_code == 503


def test_bad_requests_name_their_fault(gateway, upstream):
    visitor = gateway(body_bytes=1000)
    for options, status, words in [
        ({"content": b"{"}, 400, "not valid JSON"),
        ({"content": b"[]"}, 400, "runId"),
        ({"json": {"runId": 3}}, 400, "runId"),
        ({"json": run_input(), "headers": {"Last-Event-ID": "-1"}}, 400, "Last-Event-ID"),
        ({"json": run_input("x" * 1000)}, 413, "larger than"),
        ({"content": iter([b" " * 600] * 2)}, 413, "larger than"),
    ]:
        answer = visitor.post("api/agent", **options)
        assert (answer.status_code, answer.headers["booth-gateway"]) == (status, "1")
        assert words in answer.json()["message"]
    assert upstream.requests == []


def test_a_reader_that_does_not_read_holds_nobody_up(gateway, upstream, store):
    visitor = gateway(store)
    burst = [json.dumps({"n": n, "pad": "x" * 1000}) for n in range(20_000)]
    with visitor.watch() as stalled:
        upstream.end(*burst)  # far more than the sockets' buffers hold
        assert numbered(frames_of(visitor.run())) == list(enumerate(burst, 1))
        assert [frame.data for frame in stalled] == burst


def test_stop_cancels_an_agent_in_this_process(gateway):
    cancelled = threading.Event()

    async def agent(run, visitor):
        try:
            yield {"type": "CUSTOM", "name": run["runId"], "value": "\ud83d"}
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    visitor = gateway(agent=agent)
    with visitor.watch() as frames:
        assert next(frames).data == STARTED
        assert json.loads(next(frames).data) == {"type": "CUSTOM", "name": "r", "value": "\ud83d"}
        visitor.stop()
        assert cancelled.wait(3)


def test_an_agent_that_raises_ends_its_run_without_telling_why(gateway, caplog):
    async def agent(run, visitor):
        yield json.loads(STARTED)
        raise RuntimeError("key sk-123")

    visitor = gateway(agent=agent)
    answer = visitor.run()
    assert error_code(frames_of(answer)) == "booth.failed"
    assert "sk-123" in caplog.text and "sk-123" not in answer.text
    invalid = visitor.post("api/agent", json={"runId": "other", "threadId": "t"})
    assert invalid.status_code == 422 and "messages" in invalid.json()["message"]


def test_a_relay_drops_langchains_own_events_which_can_hold_a_key(gateway, upstream):
    own = {"event": "on_chat_model_error", "name": "m", "data": {"error": {"headers": "sk-key"}}}
    kept = [
        '{"type": "RAW", "event": {"event": "RunStarted", "x": 1}, "source": "agno"}',
        '{"type": "CUSTOM", "name": "on_interrupt", "value": 1, "rawEvent": {"id": "i"}}',
    ]
    raw, error = {"type": "RAW", "event": own}, {"type": "RUN_ERROR", "message": "No"}
    upstream.end(STARTED, *kept, json.dumps(raw), json.dumps(error | {"rawEvent": own}))
    frames = [frame.data for frame in frames_of(gateway().run())]
    assert frames[1:3] == kept
    named = raw | {"event": {"event": "on_chat_model_error", "name": "m"}}
    assert [*map(json.loads, frames[3:])] == [named, error]
