"""A page without a browser: it drives the reducer, and stores the thread, as the real one does."""

import json

from ag_ui.core import RunAgentInput

from booth.chat.actions import Answered, Closed, Connected, Launched, Received, Restored, Sent
from booth.chat.effects import Connect, Launch
from booth.chat.forms import acceptance, refusal
from booth.chat.reducer import update
from booth.chat.request import run_input, thread_json
from booth.chat.thread import Thread
from booth.storage import archive
from booth.wire.decode import AG_UI
from booth.wire.jsontext import dump_json
from booth.wire.stream import condense

APPROVAL = {
    "type": "object",
    "properties": {
        "approved": {"type": "boolean"},
        "editedArgs": {"type": "object"},
        "reason": {"type": "string"},
    },
}


def event(kind, **fields):
    return {"type": kind, **fields}


STARTED = event("RUN_STARTED", threadId="t", runId="r")
FINISHED = event("RUN_FINISHED", threadId="t", runId="r")
AGNO = event("RAW", event={}, source="agno")


def text(message_id, *deltas, **start):
    return [
        event("TEXT_MESSAGE_START", messageId=message_id, **start),
        *(event("TEXT_MESSAGE_CONTENT", messageId=message_id, delta=each) for each in deltas),
        event("TEXT_MESSAGE_END", messageId=message_id),
    ]


def call(call_id, name="delete", arguments="{}", **start):
    return [
        event("TOOL_CALL_START", toolCallId=call_id, toolCallName=name, **start),
        event("TOOL_CALL_ARGS", toolCallId=call_id, delta=arguments),
        event("TOOL_CALL_END", toolCallId=call_id),
    ]


def result(call_id, content="ok", message_id=None):
    message_id = message_id or f"{call_id}-result"
    return event("TOOL_CALL_RESULT", messageId=message_id, toolCallId=call_id, content=content)


def approval(call_id, **fields):
    asked = {"id": f"ask-{call_id}", "reason": "tool_call", "toolCallId": call_id}
    return {**asked, "responseSchema": APPROVAL, **fields}


def interrupted(*interrupts):
    return FINISHED | {"outcome": {"type": "interrupt", "interrupts": list(interrupts)}}


def offering(*names, **more):
    return {"tools": [{"name": name, "description": ""} for name in names], **more}


def at_rest(thread):
    return json.loads(dump_json(archive.write_thread(thread)))


class Page:
    def __init__(self, offer=None, thread=None):
        self.thread = thread or Thread("t")
        self.offer = offer or {}
        self.now = 1_800_000_000.0
        self.requests, self.effects, self.log = [], [], []
        self.checkpoint = at_rest(self.thread)
        self._ids = 0

    def new_id(self, kind):
        self._ids += 1
        return f"{kind}-{self._ids}"

    def do(self, action):
        self.log.append(archive.write_actions([action]))
        self.thread, effects = update(self.thread, action)
        self.effects += effects
        for effect in effects:
            if isinstance(effect, Launch):
                self.do(Launched(self.new_id("run"), self.now, self.offer))
            elif isinstance(effect, Connect):
                self.requests.append(json.loads(dump_json(run_input(self.thread))))
                RunAgentInput.model_validate(self.requests[-1])
        if not self.thread.run:
            self.checkpoint, self.log = at_rest(self.thread), []
        return self

    def message(self, words):
        return {"id": self.new_id("user"), "role": "user", "content": words}

    def say(self, words="Hello"):
        return self.do(Sent(self.message(words), self.now))

    def hear(self, *events, decode=AG_UI.decode):
        run_id, decoded = self.thread.run.id, decode([json.dumps(each) for each in events])
        if self.thread.run.link != "open":
            self.do(Connected(run_id, self.offer.get("gateway", False)))
        self.do(Received(run_id, self.now, condense(decoded.events)))
        return self.do(Closed(run_id, "malformed", decoded.fault)) if decoded.fault else self

    def close(self, cause="ended"):
        return self.do(Closed(self.thread.run.id, cause))

    def reply(self, *events, end=FINISHED):
        """A whole response."""
        run_id = self.thread.run.id
        return self.hear(STARTED, *events, end).do(Closed(run_id, "ended"))

    def allow(self, position=0, **values):
        question = self.thread.questions[position]
        return self._answer(question, acceptance(question, _form(values), "{}"))

    def deny(self, position=0, **values):
        question = self.thread.questions[position]
        return self._answer(question, refusal(question, _form(values)))

    def _answer(self, question, answer):
        return self.do(Answered(question.interrupt["id"], *answer, self.now))

    def stored(self):
        thread = archive.read_thread(self.checkpoint)
        for actions in self.log:
            thread = archive.play_actions(thread, actions)
        return thread

    def reload(self):
        self.thread = self.stored()
        return self.do(Restored(self.now))

    def asked_for(self, kind):
        return [effect for effect in self.effects if isinstance(effect, kind)]

    @property
    def shown(self):
        return json.loads(thread_json(self.thread))

    @property
    def said(self):
        return contents(self.shown)


def contents(holder):
    return [message["content"] for message in holder["messages"] if "content" in message]


def _form(values):
    return {name: [value] for name, value in values.items()}
