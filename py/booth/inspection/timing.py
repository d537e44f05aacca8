"""When things happened in a run: the first token, the silences, and how long each part took."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from booth.chat.thread import Thread
from booth.inspection.rows import Row

GAP = 0.5  # seconds between two events, from which the wait is worth showing

# By the start of an event's type: what it is part of, and the fields with its id and its name.
_PARTS = {
    "TEXT_MESSAGE": ("text", "messageId", ""),
    "REASONING_MESSAGE": ("reasoning", "messageId", ""),
    "THINKING_TEXT_MESSAGE": ("reasoning", "messageId", ""),
    "TOOL_CALL": ("tool", "toolCallId", "toolCallName"),
    "STEP": ("step", "stepName", "stepName"),
    "SUBAGENT": ("subagent", "subagentRunId", "name"),
}


class Moment(NamedTuple):
    number: int  # of the event
    at: float


@dataclass
class Span:
    kind: str  # one of `_PARTS`, or "gap"
    name: str
    number: int  # of its first event; for a gap, of the one that ended it
    began: float
    ended: float
    ran: float | None = None  # for a tool with a result: from its last argument until then
    is_bound: bool = False  # its start was not seen, so it ran for `ran` at most


class Timing:
    def __init__(self, start: Thread) -> None:
        self.spans: list[Span] = []
        self.first_event: Moment | None = None
        self.first_token: Moment | None = None
        self.longest_gap: Span | None = None
        self.end = 0.0
        self._start = start
        self._open: dict[tuple[str, str], Span] = {}
        self._last_ids: dict[str, str] = {}  # a chunk may leave its id out

    def add(self, number: int, row: Row) -> None:
        if row.at is None:
            return
        at = max(row.at, self.end)
        if not self.first_event:
            self.first_event = Moment(number, at)
        elif (wait := at - self.end) >= GAP:
            self.spans.append(Span("gap", "", number, self.end, at))
            if not (longest := self.longest_gap) or wait > longest.ended - longest.began:
                self.longest_gap = self.spans[-1]
        for event in row.events:
            self._extend(event, Moment(number, at))
        self.end = at

    def _extend(self, event: Any, now: Moment) -> None:
        family, _, verb = event["type"].rpartition("_")
        if family not in _PARTS:
            return
        kind, id_field, name_field = _PARTS[family]
        name = self._last_ids[kind] = event.get(id_field) or self._last_ids.get(kind, "")
        if not self.first_token and kind in ("text", "reasoning") and event.get("delta"):
            self.first_token = now
        span = self._open.get((kind, name))
        if not span or verb in ("START", "STARTED"):
            earlier = self._start.call(name) if kind == "tool" else None  # one that was approved
            label = event.get(name_field) or (earlier.name if earlier else "")
            span = self._open[kind, name] = Span(kind, label, now.number, now.at, now.at)
            self.spans.append(span)
        if verb == "RESULT":
            if span.number == now.number:  # a simple step, or a call from an earlier run
                span.began = span.ended = 0 if self._start.call(name) else self.end
                span.is_bound = True
            span.ran = now.at - span.ended
        span.ended = now.at
