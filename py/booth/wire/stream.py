"""One response's text, read into events: framing, then decoding, with repeats left out."""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

from booth.wire.decode import AG_UI, Decoded
from booth.wire.events import Event
from booth.wire.sse import Frame, FrameTooLarge, SseParser

Decode: TypeAlias = Callable[[Iterable[str]], Decoded[Event]]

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

    def __init__(self, decode: Decode = AG_UI.decode, cursor: str = "") -> None:
        self.cursor = cursor
        self._seen = int(cursor) if cursor.isdecimal() else 0
        self._decode = decode
        self._parser = SseParser()

    def feed(self, text: str) -> Decoded[Event]:
        try:
            return self._read(self._parser.feed(text))
        except FrameTooLarge as error:
            decoded = self._read(error.frames)
            decoded.fault = decoded.fault or str(error)
            return decoded

    def close(self) -> Decoded[Event]:
        """A last frame with no blank line counts if it is whole; half of one is no fault."""
        frame = self._parser.close()
        decoded = self._read([frame] if frame else [])
        return Decoded() if decoded.fault and decoded.fault.startswith("Invalid JSON") else decoded

    def _read(self, frames: list[Frame]) -> Decoded[Event]:
        if self._seen:
            frames = [f for f in frames if not f.id.isdecimal() or int(f.id) > self._seen]
        if frames:
            self.cursor = frames[-1].id
        return self._decode([frame[0] for frame in frames])


def condense(events: list[Event]) -> list[Event]:
    """Joins neighbouring deltas and drops provider payloads: the fold gives the same thread.

    Takes the events over, and changes them.
    """
    kept: list[Any] = []
    deltas: list[str] = []  # of kept[-1]
    event: Any
    for event in events:
        kind = event["type"]
        if kind in _TEXT_DELTAS and (delta := event.pop("delta", None)) is not None:
            event.pop("timestamp", None)
            event.pop("rawEvent", None)
            if deltas and event == kept[-1]:
                deltas.append(delta)
                continue
        elif kind == "RAW":
            if kept and kept[-1]["type"] not in ("RUN_FINISHED", "RUN_ERROR"):
                continue
            event, delta = {"type": "RAW", "event": None}, None  # it may still be out of order
        else:
            delta = None
            if event.get("name") != "on_interrupt":  # there, it holds the interrupt's id
                event.pop("rawEvent", None)
        if deltas:
            kept[-1]["delta"] = "".join(deltas)
        deltas = [] if delta is None else [delta]
        kept.append(event)
    if deltas:
        kept[-1]["delta"] = "".join(deltas)
    return kept
