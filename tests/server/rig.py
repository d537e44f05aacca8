"""A remote-controlled agent, and a visitor who talks to a gateway in front of it."""

import asyncio
import json
import queue
import threading
import time
from contextlib import contextmanager
from uuid import uuid4

import httpx
from starlette.requests import Request
from starlette.responses import Response

from booth.chat.replay import replay
from booth.wire.sse import SseParser

STARTED = '{"type":"RUN_STARTED","threadId":"t","runId":"r"}'
FINISHED = '{"type":"RUN_FINISHED","threadId":"t","runId":"r"}'
DROP = object()


def run_input(text="Hello", run="r", **fields):
    message = {"id": "u1", "role": "user", "content": text}
    return {"threadId": "t", "runId": run, "messages": [message], **fields}


def until(condition):
    deadline = time.monotonic() + 10
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


class Upstream:
    """An ASGI agent that streams whatever the test hands it."""

    def __init__(self, url):
        self.url = url
        self.requests = []
        self.answer: Response | None = None
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.hung_up = threading.Event()
        self._pieces = queue.SimpleQueue()

    def send(self, *frames):
        self.write("".join(f"data: {data}\n\n" for data in frames).encode())

    def write(self, piece):
        self._pieces.put(piece)

    def end(self, *frames):
        self.send(*frames)
        self.write(None)

    async def __call__(self, scope, receive, send):
        request = Request(scope, receive)
        self.requests.append((request.headers, await request.body()))
        streaming = asyncio.create_task(self._stream(scope, receive, send))
        leaving = asyncio.create_task(receive())
        await asyncio.wait([streaming, leaving], return_when=asyncio.FIRST_COMPLETED)
        if streaming.cancel():
            self.hung_up.set()
        leaving.cancel()

    async def _stream(self, scope, receive, send):
        while not self.may_answer.is_set():
            await asyncio.sleep(0.005)
        if self.answer:
            await self.answer(scope, receive, send)
            return
        headers = [(b"content-type", b"text/event-stream"), (b"set-cookie", b"upstream=1")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        while True:
            while self._pieces.empty():
                await asyncio.sleep(0.005)
            if (piece := self._pieces.get()) is DROP:
                return
            more = piece is not None
            await send({"type": "http.response.body", "body": piece or b"", "more_body": more})
            if not more:
                return


class Visitor(httpx.Client):
    def __init__(self, url, **options):
        super().__init__(base_url=url, trust_env=False, timeout=20, verify=False, **options)

    def run(self, run="r", after=None, **options):
        options.setdefault("headers", _cursor(after))
        return self.post("api/agent", json=run_input(run=run), **options)

    @contextmanager
    def watch(self, run="r", after=None):
        """The run's frames, as they come."""
        options = {"json": run_input(run=run), "headers": _cursor(after)}
        with self.stream("POST", "api/agent", **options) as response:
            assert response.status_code == 200, response.read()
            parser = SseParser()
            yield (frame for text in response.iter_text() for frame in parser.feed(text))

    def stop(self, run="r"):
        return self.post("api/agent/stop", json={"runId": run})


def _cursor(after):
    return {} if after is None else {"Last-Event-ID": str(after)}


def frames_of(response):
    assert response.status_code == 200, response.text
    return SseParser().feed(response.text)


def numbered(frames):
    return [(int(frame.id), frame.data) for frame in frames]


def error_code(frames):
    event = json.loads(list(frames)[-1].data)
    assert event["type"] == "RUN_ERROR"
    return event["code"]


def events_of(visitor, text="Hello", path="api/agent", **fields):
    """The events of a new run."""
    answer = visitor.post(path, json=run_input(text, uuid4().hex, **fields))
    return [json.loads(frame.data) for frame in frames_of(answer)]


def thread_of(events):
    """What the page makes of these events."""
    stream = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
    return json.loads(replay(stream.encode(), None))


def said(events):
    return "".join(each["delta"] for each in events if each["type"] == "TEXT_MESSAGE_CONTENT")
