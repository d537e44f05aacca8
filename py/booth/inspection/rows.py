"""A tape, read into one row for each frame: where it lay, what it said, and what is odd in it."""

import re
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError
from pydantic_core import from_json

from booth.chat.events.ordering import is_epoch_ms
from booth.chat.patch import diff
from booth.chat.replay import decoder_for
from booth.inspection.tapes import Tape
from booth.wire.decode import AG_UI, Decoded, Decoder
from booth.wire.events import Event
from booth.wire.sse import Frame, FrameTooLarge, SseParser
from booth.wire.stream import Decode
from booth.wire.translate import SIMPLE, Translator

type Place = tuple[int, int]  # a chunk's index, and an offset in it
type Mark = Literal["", "violation", "unknown", "fields", "warning", "repeat", "ignored"]

_PIECE = 2**15  # characters
_FRAME_END = re.compile(r"\A[\r\n]+|\n\r?\n|\r\r")


class Row(NamedTuple):
    frame: Frame
    start: Place
    end: Place
    at: float | None  # seconds into the run
    kind: str
    events: list[Event]  # a frame of the simple dialect may stand for several
    mark: Mark = ""
    notes: tuple[str, ...] = ()  # why it is marked
    unknown: tuple[str, ...] = ()  # JSON Pointers of the fields that the protocol does not have


class RowReader:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._parser = SseParser()
        self._chunk = self._offset = 0
        self._start: Place = (0, 0)
        self._cursor = ""
        self._first_stamp = 0.0
        self._is_finished = False
        self._decode = _decoding_of(tape)
        self._decoder: Decoder[Any] = AG_UI if self._decode == AG_UI.decode else SIMPLE

    @property
    def has_more(self) -> bool:
        tape = self._tape
        return not self._is_finished and (self._chunk < len(tape.chunks) or tape.is_closed)

    def read(self, most: int) -> list[Row]:
        """Stops early after much text, so that no call takes long."""
        rows: list[Row] = []
        room = _PIECE
        while self.has_more and len(rows) < most and room > 0:
            if self._chunk == len(self._tape.chunks):
                return rows + self._close()
            piece, end = self._next_piece()
            room -= len(piece) + 16
            try:
                frames = self._parser.feed(piece)
            except FrameTooLarge as error:
                self._is_finished = True
                return [*rows, Row(Frame(""), end, end, None, "", [], "violation", (str(error),))]
            rows += [self._row(frame, end) for frame in frames]
            if frames:
                self._start = self._chunk, self._offset
        return rows

    def _next_piece(self) -> tuple[str, Place]:
        """Up to the next blank line, so that each frame's place in its chunk is known."""
        chunk, offset = self._chunk, self._offset
        if not offset and chunk in self._tape.connections:  # half a frame is sent again
            self._parser, self._start = SseParser(), (chunk, 0)
            self._cursor = self._tape.connections[chunk]
        text = self._tape.chunks[chunk]
        blank = _FRAME_END.search(text, offset, offset + _PIECE)
        end = blank.end() if blank else min(offset + _PIECE, len(text))
        self._chunk, self._offset = (chunk + 1, 0) if end == len(text) else (chunk, end)
        return text[offset:end], (chunk, end)

    def _close(self) -> list[Row]:
        self._is_finished = True
        if not (frame := self._parser.close()):
            return []
        row = self._row(frame, (self._chunk - 1, len(self._tape.chunks[-1])))
        is_half = row.mark == "violation" and row.notes[0].startswith("Invalid JSON")
        return [row._replace(mark="ignored") if is_half else row]

    def _row(self, frame: Frame, end: Place) -> Row:
        is_repeat = self._is_repeat(frame)
        decoded = Decoded[Event]() if is_repeat else self._decode((frame.data,))
        events, is_plain = decoded.events, self._decoder is AG_UI
        kind = events[0]["type"] if events and is_plain else _kind_of(frame.data)
        unknown = _unknown_fields(self._decoder, frame.data) if events else ()
        mark: Mark = ""
        if decoded.fault:
            mark = "violation"
        elif decoded.warnings:
            mark = "warning" if events else "unknown"
        elif unknown:
            mark = "fields"
        elif is_repeat:
            mark = "repeat"
        notes = (decoded.fault,) if decoded.fault else tuple(decoded.warnings)
        at = self._tape.times[end[0]] if self._tape.request else self._stamp_of(events)
        return Row(frame, self._start, end, at, kind, events, mark, notes, unknown)

    def _is_repeat(self, frame: Frame) -> bool:
        if self._cursor:
            with suppress(ValueError):
                if 0 < int(frame.id) <= int(self._cursor):
                    return True
            self._cursor = ""  # ids only grow, so repeats come first
        return False

    def _stamp_of(self, events: list[Event]) -> float | None:
        stamp: Any = events[0].get("timestamp") if events else None
        if not is_epoch_ms(stamp):
            return None
        self._first_stamp = self._first_stamp or stamp
        return float(max(stamp - self._first_stamp, 0) / 1000)


def _decoding_of(tape: Tape) -> Decode:
    run_id = tape.start.active.id
    if not tape.request:
        return decoder_for(tape.chunks[0], run_id)
    # Only the simple dialect asks with GET.
    return AG_UI.decode if tape.request.body else Translator(run_id, tape.start.session_id).decode


def _kind_of(data: str) -> str:
    try:
        said = from_json(data, allow_partial=True)
    except ValueError:
        return ""
    kind = said.get("type") if isinstance(said, dict) else None
    return kind[:60] if isinstance(kind, str) else ""


def _unknown_fields(decoder: Decoder[Any], data: str) -> tuple[str, ...]:
    """The models themselves say which: what they keep if told to, and drop if told to."""
    validate = decoder.validate
    try:
        known, whole = validate(data, extra="ignore"), validate(data, extra="allow")
    except ValidationError:  # half an emoji, which the decoder mends
        return ()
    if known == whole:
        return ()
    return tuple(change["path"] for change in diff(known, whole) if change["op"] == "add")
