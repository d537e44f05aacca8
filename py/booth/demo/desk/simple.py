"""Serves a line's AG-UI runs as one stream of the simple dialect."""

import asyncio
import json
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, suppress
from sqlite3 import Connection
from uuid import uuid4

from booth.demo.desk import approvals
from booth.demo.desk.history import Recorder
from booth.demo.desk.line import Line
from booth.demo.desk.sessions import Session
from booth.demo.refusals import Refusal
from booth.wire.events import Event, Interrupt
from booth.wire.messages import Message, Resume, RunInput, text_of
from booth.wire.simple import SimpleFrame, StepCall, StepFrame
from booth.wire.tolerance import Json

POLL_SECONDS = 0.05  # the decision may reach another worker, so it is read from the database


async def frames(line: Line, session: Session, text: str) -> AsyncGenerator[SimpleFrame]:
    yield {"type": "session", "sessionId": session.name}
    asked: Message = {"id": uuid4().hex, "role": "user", "content": text}
    request: RunInput = {"threadId": session.name, "runId": uuid4().hex, "messages": [asked]}
    translator = _Translator()
    while True:
        async with aclosing(line.run(request, session, appends=True)) as events:
            async for event in events:
                for frame in translator.translate(event):
                    yield frame
        held, translator.held = translator.held, []
        if not held:
            return
        try:
            for interrupt in held:
                if call := translator.call(interrupt.get("toolCallId") or ""):
                    yield {
                        "type": "approval",
                        "approvalId": interrupt["id"],
                        "sessionId": session.name,
                        "toolName": call["toolName"],
                        "input": call["input"],
                    }
            resume = [await _decision(line, session, interrupt["id"]) for interrupt in held]
        finally:
            # With the stream gone, a later Allow would do nothing. If locked, they expire.
            with suppress(Refusal):
                await line.database.write(_deny, session, held)
        request = {"threadId": session.name, "runId": uuid4().hex, "messages": [], "resume": resume}


async def _decision(line: Line, session: Session, approval: str) -> Resume:
    while (approved := await line.database.read(approvals.decision, session, approval)) is None:
        await asyncio.sleep(POLL_SECONDS)
    return {"interruptId": approval, "status": "resolved", "payload": {"approved": approved}}


def _deny(db: Connection, session: Session, held: list[Interrupt]) -> None:
    """Only those whose time has not run out, and that have no decision yet."""
    for interrupt in held:
        approvals.decide(db, session, interrupt["id"], approved=False)


class _Translator:
    def __init__(self) -> None:
        self.held: list[Interrupt] = []
        self._recorder = Recorder()
        self._thought = ""
        self._steps = 0
        self._last_text: str | None = None

    def call(self, call_id: str) -> StepCall | None:
        found = self._recorder.call(call_id)
        return {"toolName": found[0], "input": _parse(found[1] or "{}")} if found else None

    def translate(self, event: Event) -> Iterator[SimpleFrame]:
        self._recorder.add(event)
        if event["type"] == "TEXT_MESSAGE_CONTENT":
            # What a model says before a call and after it would otherwise run together.
            gap = "" if self._last_text in (None, event["messageId"]) else "\n\n"
            self._last_text = event["messageId"]
            yield {"type": "token", "text": gap + event["delta"]}
        elif event["type"] == "REASONING_MESSAGE_CONTENT":
            self._thought += event["delta"]
        elif event["type"] == "TOOL_CALL_RESULT" and (call := self.call(event["toolCallId"])):
            yield self._step(call, _parse(text_of(event["content"])))
        elif event["type"] == "ACTIVITY_SNAPSHOT" and event["activityType"] == "route":
            content = event["content"]
            yield {"type": "route", "route": content["route"], "reason": content["reason"]}
        elif event["type"] == "ACTIVITY_SNAPSHOT" and event["activityType"] == "handoff":
            yield {"type": "handoff", "handoff": event["content"]}
        elif event["type"] == "RUN_ERROR":
            yield {"type": "error", "message": event["message"]}
        elif event["type"] == "RUN_FINISHED":
            self.held = approvals.interrupts_of(event)
            if not self.held:
                yield {"type": "done"}

    def _step(self, call: StepCall, output: Json) -> StepFrame:
        self._steps += 1
        step: StepFrame = {"type": "step", "step": self._steps, "toolCall": call, "output": output}
        if self._thought:
            step["text"], self._thought = self._thought, ""
        return step


def _parse(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return text
