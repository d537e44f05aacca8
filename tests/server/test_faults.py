"""INJECT, on the standalone app."""

import asyncio
import json

import pytest

from booth.chat.replay import replay
from booth.server import Target, page, selftest
from booth.server.app import Service
from booth.server.config import read_config
from booth.server.faults import Fault
from booth.server.page import Customization
from booth.wire.sse import SseParser
from server.rig import Visitor, run_input
from support.servers import serve_asgi

ANSWER = [
    {"type": "RUN_STARTED", "threadId": "t", "runId": "r"},
    {"type": "TEXT_MESSAGE_START", "messageId": "m"},
    *(
        {"type": "TEXT_MESSAGE_CONTENT", "messageId": "m", "delta": digit}
        for digit in "一二三四五六七八九"
    ),
    {"type": "TEXT_MESSAGE_END", "messageId": "m"},
    {"type": "RUN_FINISHED", "threadId": "t", "runId": "r"},
]


@pytest.fixture
def broken(upstream, stack):
    def start(kind):
        upstream.end(*(json.dumps(event, ensure_ascii=False) for event in ANSWER))
        app = Service(
            [Target(upstream.url)], read_config({}), Customization(), fault=Fault(kind)
        ).app
        return stack.enter_context(Visitor(stack.enter_context(serve_asgi(app))))

    return start


@pytest.mark.parametrize(
    ("kind", "outcome", "text"),
    [
        ("error", "error", "一二三四五六七八"),
        ("malformed", "rejected", "一二三四五六七八"),
        ("truncate", "truncated", "一二三四五六七八"),
        ("unknown", "success", "一二三四五六七八九"),
    ],
)
def test_a_fault_comes_in_the_middle_of_the_answer(broken, kind, outcome, text):
    answer = broken(kind).run()
    thread = json.loads(replay(answer.content, None))
    assert (thread["outcome"], thread["messages"][-1]["content"]) == (outcome, text)
    assert ("INVENTED_EVENT" in answer.text) == (kind == "unknown")


@pytest.mark.parametrize(
    ("kind", "complaint"),
    [
        ("error", "outcome is error"),
        ("malformed", "outcome is rejected"),
        ("truncate", "outcome is truncated"),
        ("stall", "did not end"),
        ("http500", "answered 500"),
        ("unknown", ""),
        ("split", ""),
    ],
)
def test_the_selftest_fails_for_each_fault_that_breaks_the_stream(
    broken, kind, complaint, monkeypatch, tmp_path, capsys
):
    (tmp_path / "index.html").touch()
    monkeypatch.setattr(page, "ensure_site", lambda: tmp_path)
    if kind == "stall":
        monkeypatch.setattr(selftest, "SECONDS", 0.5)
    url = f"{str(broken(kind).base_url).rstrip('/')}/"
    passed = asyncio.run(selftest.selftest(url, ""))
    assert passed == (not complaint)
    assert complaint in capsys.readouterr().err


def test_http500_has_an_error_body(broken):
    assert broken("http500").run().json()["statusCode"] == 500


def test_a_stalled_run_says_no_more_until_it_is_stopped(broken):
    visitor = broken("stall")
    with visitor.watch() as frames:
        assert "八" in [next(frames) for _ in range(10)][-1].data
        visitor.stop()
        assert [json.loads(frame.data)["code"] for frame in frames] == ["booth.stopped"]


def test_split_cuts_inside_characters_and_loses_nothing(broken):
    with broken("split").stream("POST", "api/agent", json=run_input()) as answer:
        reads = list(answer.iter_raw())
    assert any("\ufffd" in read.decode(errors="replace") for read in reads)
    frames = SseParser().feed(b"".join(reads).decode())
    assert [json.loads(frame.data) for frame in frames] == ANSWER
