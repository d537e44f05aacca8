"""A page without a browser: the reducer and the journal, on the server's history."""

import asyncio
import json
from uuid import uuid4

import uvicorn

from booth.chat import actions
from booth.chat.plain_text import title_of
from booth.chat.reducer import update
from booth.chat.request import run_input, thread_json
from booth.chat.thread import Thread
from booth.server import Limits, create_app
from booth.storage.journal import Journal
from booth.storage.store import Conflict, Record, RecordsMissing, Summary, status_of
from booth.storage.sync import write_of
from server.rig import Visitor

WORDS = [f"{n} " for n in range(20)]
FILE = "00000000-0000-0000-0000-000000000001"


def identify(request):
    return request.headers.get("x-user") or request.cookies.get("user")


def answer_events(text, message="a1"):
    ids = {"threadId": "t", "runId": "r"}
    return [
        {"type": "RUN_STARTED", **ids},
        {"type": "TEXT_MESSAGE_CHUNK", "messageId": message, "role": "assistant", "delta": text},
        {"type": "RUN_FINISHED", **ids},
    ]


def answer_frames(text):
    return [*map(json.dumps, answer_events(text))]


class Device(Visitor):
    def __init__(self, url, user):
        super().__init__(url, headers={"x-user": user})

    def call(self, line, body=None, **query):
        method, path = line.split()
        return self.request(method, f"api/history/{path}", json=body, params=query)

    def ask(self, line, body=None, **query):
        response = self.call(line, body, **query)
        assert response.status_code == 200, response.text
        return response.json()

    def status(self, thread="t"):
        return self.ask("GET summary", thread=thread)["status"]

    def open(self, thread="t"):
        return Tab(self, thread)


class Tab:
    def __init__(self, device, name):
        self.device, self.journal, self.files = device, Journal(name, self), {}
        self.thread = asyncio.run(self.journal.catch_up(Thread(name)))

    async def read(self, thread_id, after=0):
        return [*map(Record.parse, self.device.ask("GET records", thread=thread_id, after=after))]

    async def append(self, summary, record, words):
        self.write = write_of(summary, [str(record)], words, self.thread) | {"files": self.files}
        response = self.device.call("POST records", self.write)
        if error := {412: Conflict, 424: RecordsMissing}.get(response.status_code):
            raise error(response.text)
        response.raise_for_status()

    def do(self, *done):
        """And saves."""
        for action in done:
            self.thread = update(self.thread, action).thread
            self.journal.add(action)
        thread = self.thread
        summary = Summary(thread.id, "chat", title_of(thread), 1, status_of(thread), agent_id="a")

        async def save():
            await self.journal.save(thread, summary)

        asyncio.run(save())
        return self

    def send(self, content, **offer):
        message = {"id": uuid4().hex, "role": "user", "content": content}
        launch = actions.Launched(uuid4().hex, 1, {"gateway": True, **offer})
        return self.do(actions.Sent(message, 1), launch)

    def receive(self, text, message="a1"):
        run = self.thread.run.id
        events = actions.Received(run, 2, answer_events(text, message))
        return self.do(events, actions.Closed(run, "ended"))

    def start_run(self):
        """Sends the request, and leaves once the agent has it."""
        with self.device.stream("POST", "api/agent", json=run_input(self.thread)) as response:
            return response.status_code

    @property
    def json(self):
        return json.loads(thread_json(self.thread))

    @property
    def said(self):
        return [each["content"] for each in self.json["messages"]]


async def counting_agent(request):
    for word in WORDS:
        await asyncio.sleep(0.005)
        yield word


def serve_forever(listener, database):
    limits = Limits(heartbeat_seconds=0.05)
    app = create_app(counting_agent, identify=identify, database=database, limits=limits)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none")).run([listener])
