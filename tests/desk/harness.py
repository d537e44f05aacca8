"""The desk behind the real guard and gateway, and a client for both of its dialects."""

import json
import time
from contextlib import closing, contextmanager
from uuid import uuid4

import httpx
from ag_ui.core import Event
from pydantic import TypeAdapter

from booth.demo.desk import Desk
from booth.server import Target, create_app
from booth.wire.simple import SimpleFrame
from support.servers import serve_asgi

TLS = httpx.create_ssl_context()  # slow to make, so made once
OFFICIAL_EVENT = TypeAdapter(Event)
SIMPLE_FRAME = TypeAdapter(SimpleFrame)


@contextmanager
def serve_desk(data, model=None, embeddings=None):
    desk = Desk(data, model, embeddings)
    endpoints = {"chat": desk.chat.agent, "service": desk.service.agent}
    target = Target(
        desk.chat.agent,
        endpoints=endpoints,
        routes=desk.routes,
        is_free=True,
        separates_visitors=True,
    )
    app = create_app(target, identify=None)
    with closing(desk), serve_asgi(app) as url:
        yield url


def user(content, id=None):
    return {"id": id or uuid4().hex, "role": "user", "content": content}


def of_type(events, kind):
    return [event for event in events if event["type"] == kind]


def said(events):
    """The answer's text, in either dialect."""
    pieces = of_type(events, "TEXT_MESSAGE_CONTENT") + of_type(events, "token")
    return "".join(piece.get("delta") or piece["text"] for piece in pieces)


def reply(events):
    """The answer, as a page would send it back."""
    last = of_type(events, "TEXT_MESSAGE_START")[-1]
    return {"id": last["messageId"], "role": "assistant", "content": said(events)}


def results(events):
    return [json.loads(event["content"]) for event in of_type(events, "TOOL_CALL_RESULT")]


def answer(events, **payload):
    """The `resume` for the interrupts that ended these events."""
    return [
        {"interruptId": interrupt["id"], "status": "resolved", "payload": payload}
        for interrupt in events[-1]["outcome"]["interrupts"]
    ]


def until(condition):
    deadline = time.monotonic() + 20
    while not (found := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return found


def _frames(response, shape):
    assert response.status_code == 200, response.read()
    for line in response.iter_lines():
        if line.startswith("data:"):
            shape.validate_json(line[5:])
            yield json.loads(line[5:])


class Visitor(httpx.Client):
    def __init__(self, url, secret=None):
        cookies = {"booth_visitor": secret or uuid4().hex}
        super().__init__(base_url=f"{url}/api/", cookies=cookies, timeout=30, verify=TLS)

    @contextmanager
    def running(self, messages, line="chat", **fields):
        messages = [user(messages)] if isinstance(messages, str) else messages
        body = {"threadId": "thread", "runId": uuid4().hex, "messages": messages, **fields}
        with self.stream("POST", f"{line}/agent", json=body) as response:
            yield _frames(response, OFFICIAL_EVENT)

    def run(self, messages, line="chat", **fields):
        with self.running(messages, line, **fields) as events:
            return list(events)

    @contextmanager
    def asking(self, message, line="chat", **params):
        params = {"message": message, **params}
        with self.stream("GET", f"{line}/stream", params=params) as response:
            yield _frames(response, SIMPLE_FRAME)

    def ask(self, message, line="chat", **params):
        with self.asking(message, line, **params) as frames:
            return list(frames)

    def turns(self, session="thread", line="chat"):
        turns = self.get(f"{line}/sessions/{session}").json()["turns"]
        return [(turn["role"], turn["content"]) for turn in turns]

    def tickets(self):
        return results(self.run("Show my tickets", threadId="tickets"))[0]["tickets"]

    def upload(self, name, content, **options):
        return self.post("kb/ingest", files={"file": (name, content)}, **options)

    def upload_samples(self):
        for sample in self.get("kb/samples").json():
            self.upload(sample["fileName"], sample["text"].encode()).raise_for_status()

    def query(self, question, **fields):
        return self.post("kb/query", json={"question": question, **fields}).json()
