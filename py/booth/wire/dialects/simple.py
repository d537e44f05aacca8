"""The simple dialect: a GET carries one message, and the server keeps the history."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import parse_qsl, urlencode

from booth.wire import simple
from booth.wire.decode import Decoded, Decoder
from booth.wire.dialects.dialect import Dialect, Request, RunContext
from booth.wire.events import Event
from booth.wire.jsontext import dump_json
from booth.wire.messages import text_of
from booth.wire.stream import Decode
from booth.wire.tolerance import Json

SIMPLE: Decoder[simple.SimpleFrame] = Decoder(simple.SimpleFrame, streamed_field="text")
_FRAME = re.compile(r'"type"\s*:\s*"(session|route|approval|step|token|handoff|done|error)"')


class Simple(Dialect):
    name = "simple"
    frame_decoder = SIMPLE
    desk_path, path_to_desk = "stream", "../"

    def request(self, run: RunContext) -> Request:
        said = [each["content"] for each in run.input["messages"] if each["role"] == "user"]
        base, _, query = run.url.partition("?")
        fields = dict(parse_qsl(query, keep_blank_values=True)) | {"message": text_of(said[-1])}
        if run.session_id:
            fields["sessionId"] = run.session_id
        return Request(f"{base}?{urlencode(fields, errors='replace')}")

    def translator(self, run: RunContext) -> Decode:
        return Translator(run.input["runId"], run.session_id).decode

    def recognizes(self, capture: str) -> bool:
        return bool(_FRAME.search(capture))


class Translator:
    """For one stream. Ids come from the run's, so the same stream gives the same events."""

    def __init__(self, run_id: str, session_id: str = "") -> None:
        self._run_id = run_id
        self._session_id = session_id
        self._running = False
        self._ended = False
        self._steps = 0
        self._held: list[tuple[simple.ApprovalFrame, str]] = []

    def decode(self, frames: Iterable[str]) -> Decoded[Event]:
        decoded = SIMPLE.decode(frames)
        events = [event for frame in decoded.events for event in self._translate(frame)]
        return Decoded(events, decoded.warnings, decoded.fault)

    def _translate(self, frame: simple.SimpleFrame) -> Iterator[Event]:
        if self._ended and frame["type"] == "done":  # many servers send `error`, then `done`
            return
        self._ended |= frame["type"] in ("done", "error")
        if frame["type"] == "session":
            self._session_id = frame["sessionId"]
        if not self._running:
            self._running = True
            yield {"type": "RUN_STARTED", "threadId": self._session_id, "runId": self._run_id}
        if handler := _HANDLERS.get(frame["type"]):
            yield from handler(self, frame)

    def _token(self, frame: simple.TokenFrame) -> Iterator[Event]:
        message_id = f"{self._run_id}-answer-{self._steps}"
        yield {"type": "TEXT_MESSAGE_CHUNK", "messageId": message_id, "delta": frame["text"]}

    def _approval(self, frame: simple.ApprovalFrame) -> Iterator[Event]:
        call_id = self._next_call_id()
        self._held.append((frame, call_id))
        yield self._thought(call_id, "")  # keeps its place: the step brings its text later
        yield from self._call(call_id, frame["toolName"], frame.get("input"))
        interrupt = {
            "id": frame["approvalId"],
            "sessionId": frame.get("sessionId"),
            "toolCallId": call_id,
            "responseSchema": {"type": "object", "properties": {"approved": {"type": "boolean"}}},
        }
        yield {"type": "CUSTOM", "name": simple.HELD_APPROVAL, "value": interrupt}

    def _step(self, frame: simple.StepFrame) -> Iterator[Event]:
        call, output = frame["toolCall"], frame.get("output")
        held_id = self._release(call)
        call_id = held_id or self._next_call_id()
        if thought := frame.get("text"):
            yield self._thought(call_id, thought)
        if not held_id:
            yield from self._call(call_id, call["toolName"], call.get("input"))
        denied = isinstance(output, dict) and output.get("denied") is True
        yield {
            "type": "TOOL_CALL_RESULT",
            "messageId": f"{call_id}-result",
            "toolCallId": call_id,
            "content": output if isinstance(output, str) else dump_json(output),
            "metadata": {"denied": True} if denied else None,
        }

    def _route(self, frame: simple.RouteFrame) -> Iterator[Event]:
        yield self._activity("route", {"route": frame["route"], "reason": frame.get("reason")})

    def _handoff(self, frame: simple.HandoffFrame) -> Iterator[Event]:
        yield self._activity("handoff", frame["handoff"])

    def _done(self, _: simple.DoneFrame) -> Iterator[Event]:
        yield {"type": "RUN_FINISHED", "threadId": self._session_id, "runId": self._run_id}

    def _error(self, frame: simple.ErrorFrame) -> Iterator[Event]:
        yield {"type": "RUN_ERROR", "message": frame["message"], "hint": frame.get("hint")}

    def _next_call_id(self) -> str:
        self._steps += 1
        return f"{self._run_id}-step-{self._steps}"

    def _release(self, call: simple.StepCall) -> str | None:
        """A step does not name its approval: the tool's name, then its input, tell which."""
        named = [held for held in self._held if held[0]["toolName"] == call["toolName"]]
        if not named:
            return None
        held = next((each for each in named if each[0].get("input") == call.get("input")), named[0])
        self._held.remove(held)
        return held[1]

    def _thought(self, call_id: str, text: str) -> Event:
        return {"type": "REASONING_MESSAGE_CHUNK", "messageId": f"{call_id}-thought", "delta": text}

    def _call(self, call_id: str, name: str, arguments: Json) -> Iterator[Event]:
        yield {"type": "TOOL_CALL_START", "toolCallId": call_id, "toolCallName": name}
        delta = dump_json({} if arguments is None else arguments)
        yield {"type": "TOOL_CALL_ARGS", "toolCallId": call_id, "delta": delta}
        yield {"type": "TOOL_CALL_END", "toolCallId": call_id}

    def _activity(self, kind: str, content: dict[str, Json]) -> Event:
        return {
            "type": "ACTIVITY_SNAPSHOT",
            "messageId": f"{self._run_id}-{kind}",
            "activityType": kind,
            "content": content,
        }


_HANDLERS: dict[str, Callable[[Translator, Any], Iterator[Event]]] = {
    "token": Translator._token,
    "approval": Translator._approval,
    "step": Translator._step,
    "route": Translator._route,
    "handoff": Translator._handoff,
    "done": Translator._done,
    "error": Translator._error,
}


DIALECT = Simple()
