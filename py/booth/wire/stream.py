"""One response's text, read into events: framing, then decoding, with repeats left out."""

from collections.abc import Callable, Iterable
from itertools import dropwhile
from operator import itemgetter
from typing import Any

from booth.wire.decode import AG_UI, DONE, Decoded
from booth.wire.events import Event
from booth.wire.sse import Frame, FrameTooLarge, SseParser

type Decode = Callable[[Iterable[str]], Decoded[Event]]

_TEXT_DELTAS = frozenset(
    {
        "TEXT_MESSAGE_CONTENT",
        "TEXT_MESSAGE_CHUNK",
        "REASONING_MESSAGE_CONTENT",
        "REASONING_MESSAGE_CHUNK",
        "THINKING_TEXT_MESSAGE_CONTENT",
        "TOOL_CALL_ARGS",
        "TOOL_CALL_CHUNK",
    }
)


class EventReader:
    """`cursor` is the id of the last frame read; a resumed stream starts from it."""

    def __init__(
        self, decode: Decode = AG_UI.decode, cursor: str = "", parser: SseParser | None = None
    ) -> None:
        self.cursor = cursor
        self._seen = _number(cursor)
        self._decode = decode
        self._parser = parser or SseParser()

    def feed(self, text: str) -> Decoded[Event]:
        try:
            return self._read(self._parser.feed(text))
        except FrameTooLarge as error:
            decoded = self._read(error.frames)
            decoded.fault = decoded.fault or str(error)
            return decoded

    def close(self) -> Decoded[Event]:
        """A last frame with no blank line counts if it is whole; half of one is no fault."""
        frame, cursor = self._parser.close(), self.cursor
        decoded = self._read([frame] if frame else [])
        if not decoded.events:
            self.cursor = cursor  # its id came whole, but the frame must be asked for again
        if decoded.fault and decoded.fault.startswith("Invalid JSON"):
            decoded = Decoded()
        if not decoded.fault:
            decoded.events += self._decode([DONE]).events  # a dialect may be holding events back
        return decoded

    def _read(self, frames: list[Frame]) -> Decoded[Event]:
        if self._seen:  # ids only grow, so repeats come first
            frames = list(dropwhile(lambda frame: 0 < _number(frame.id) <= self._seen, frames))
        if frames:
            self.cursor = frames[-1].id or self.cursor
        return self._decode(map(itemgetter(0), frames))


def _number(frame_id: str) -> int:
    return int(frame_id) if frame_id.isdecimal() and len(frame_id) < 20 else 0


def condense(events: list[Event]) -> list[Event]:
    """Joins neighbouring deltas and drops provider payloads: the fold gives the same thread.

    Takes the events over, and changes them.
    """
    kept: list[Any] = []
    joined: list[tuple[Any, list[str]]] = []
    deltas: list[str] = []
    shape = None  # what an event must equal, less its delta, to join the last one kept
    has_raw = False
    event: Any
    for event in events:
        kind = event["type"]
        if kind in _TEXT_DELTAS and (delta := event.pop("delta", None)) is not None:
            if event != shape:
                event.pop("rawEvent", None)
                stamp = event.pop("timestamp", None)
                if event != shape:
                    shape, deltas = event, []
                    # A chunk may end a tool call, whose clock starts then.
                    kept.append(event | {"timestamp": stamp} if stamp else event.copy())
                    joined.append((kept[-1], deltas))
            deltas.append(delta)
            continue
        if kind == "RAW":
            if has_raw and kept[-1]["type"] not in ("RUN_FINISHED", "RUN_ERROR"):
                continue
            # It may be out of order, and its source and name tell which framework this is.
            name = event["event"].get("event") if isinstance(event["event"], dict) else None
            named = {"event": name} if isinstance(name, str) else None
            event, has_raw = {"type": "RAW", "event": named, "source": event.get("source")}, True
        elif event.get("name") != "on_interrupt":  # there, it holds the interrupt's id
            event.pop("rawEvent", None)
        shape = None
        kept.append(event)
    for event, deltas in joined:
        event["delta"] = "".join(deltas)
    return kept
