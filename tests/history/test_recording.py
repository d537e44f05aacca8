"""Runs that no page reads, and servers that die."""

import json
import multiprocessing
import random
import socket
import threading
import time
from contextlib import suppress

import httpx
import pytest
from starlette.responses import JSONResponse

from booth.chat import actions
from booth.chat.request import run_input
from booth.wire.sse import SseParser
from history.rig import FILE, WORDS, Device, answer_frames, serve_forever
from server.rig import FINISHED, STARTED, until


def test_a_run_that_nobody_reads_is_not_cancelled_and_is_recorded(serve, upstream):
    device = serve(abandoned_seconds=1)
    laptop, phone = device(), device()
    tab = laptop.open()
    tab.files = {FILE: "QUJD"}
    source = {"type": "data", "value": f"booth-file:{FILE}", "mimeType": "image/png"}
    assert tab.send([{"type": "image", "source": source}]).start_run() == 200
    assert b'"value":"QUJD"' in upstream.requests[0][1]
    # A later run with no stored conversation shows when the time has passed.
    with laptop.watch("unrecorded"):
        pass
    assert upstream.hung_up.wait(10)
    upstream.end(*answer_frames("The whole answer"))
    until(lambda: phone.status() == "idle")
    seen = phone.open()
    assert (seen.said[1], seen.json["outcome"]) == ("The whole answer", "success")
    assert not seen.journal.has_actions
    assert phone.ask("POST search", {"terms": ["whole"]}) == {"t": ["whole"]}

    seen.send("And now?").start_run()
    asked = {"type": "interrupt", "interrupts": [{"id": "i", "reason": "confirmation"}]}
    upstream.end(STARTED, json.dumps(json.loads(FINISHED) | {"outcome": asked}))
    until(lambda: phone.status() == "waiting")
    assert [each["id"] for each in laptop.open().json["interrupts"]] == ["i"]

    upstream.answer = JSONResponse({"message": "No credit"}, 402)
    assert laptop.open("refused").send("Hello").start_run() == 402
    until(lambda: phone.status("refused") == "idle")
    assert "No credit" in phone.open("refused").json["error"]["message"]


def test_a_queued_message_waits_for_a_page_until_the_log_is_half_expired(serve, upstream):
    ann = serve(keep_seconds=4)()
    tab, began = ann.open().send("First"), time.monotonic()
    tab.start_run()
    tab.do(actions.Sent({"id": "queued", "role": "user", "content": "Second"}, 2))
    upstream.end(*answer_frames("One"))
    until(lambda: ann.status() == "idle")
    assert time.monotonic() - began >= 2
    assert (ann.open().said, len(ann.open().thread.queued)) == (["First", "One"], 1)
    assert len(upstream.requests) == 1


@pytest.mark.parametrize("database", ["postgresql"], indirect=True)
def test_any_worker_serves_and_records_with_postgresql_and_redis(serve, upstream, redis_url):
    one, other = (serve(redis_url, heartbeat_seconds=0.5)() for _ in range(2))
    tab = one.open().send("Hello")
    assert tab.start_run() == other.open().start_run() == 200
    upstream.end(*answer_frames("Once"))
    until(lambda: other.status() == "idle")
    assert one.open().said == other.open().said == ["Hello", "Once"]
    assert len(upstream.requests) == 1


@pytest.mark.parametrize(
    ("database", "kills"), [("sqlite", 50), ("postgresql", 10)], indirect=["database"]
)
@pytest.mark.slow
def test_kills_lose_nothing_acknowledged_and_no_cut_run_passes_as_whole(database, kills, stack):
    processes, chance = multiprocessing.get_context("forkserver"), random.Random(13)
    processes.set_forkserver_preload(["history.rig", "booth.server.history.routes", "psycopg"])
    heard = {}  # by acknowledged conversation: what its reader had been given

    def start():
        with socket.create_server(("127.0.0.1", 0)) as listener:
            server = processes.Process(target=serve_forever, args=(listener, database))
            server.start()
            stack.callback(server.kill)
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        return server, stack.enter_context(Device(url, "ann"))

    def steps(device, name):
        tab = device.open(name)
        yield "saving"
        tab.send(f"Question {name}")
        heard[name], parser = "", SseParser()
        yield "starting"
        with device.stream("POST", "api/agent", json=run_input(tab.thread)) as response:
            for frame in (each for text in response.iter_text() for each in parser.feed(text)):
                heard[name] += json.loads(frame.data).get("delta", "")
                yield heard[name].count(" ")
        yield "recording"

    for kill in range(kills):
        server, device = start()
        moments = "saving", "starting", chance.randint(1, 10), chance.randint(1, 20), "recording"
        killer = threading.Timer(chance.uniform(0, 0.03), server.kill)
        with suppress(httpx.TransportError):
            for step in steps(device, str(kill)):
                if step == moments[kill % 5] and not killer.ident:
                    killer.start()
        killer.join()
        server.join()

    (_, device), outcomes = start(), set()
    for name, text in heard.items():
        if not text and (tab := device.open(name)).thread.run:
            tab.start_run()  # a page repeats a request that got no answer
        until(lambda name=name: device.status(name) == "idle")
        tab = device.open(name)
        question, answer = [*tab.said, ""][:2]
        assert question == f"Question {name}" and answer.startswith(text)
        outcomes.add(tab.json["outcome"])
        if tab.json["outcome"] == "success":
            assert answer == "".join(WORDS)
        else:
            assert tab.json["error"]["message"] and not tab.thread.unfinished
    assert {"success", "error"} <= outcomes
