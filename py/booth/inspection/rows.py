"""A tape, read into one row for each frame: where it lay, what it said, and what is odd in it."""

import re
from contextlib import suppress
from typing import Any, Literal, NamedTuple

from pydantic import ValidationError
from pydantic_core import from_json

from booth.chat.events.ordering import is_epoch_ms
from booth.chat.patch import diff
from booth.chat.request import run_input
from booth.inspection.tapes import Tape
from booth.wire import dialects
from booth.wire.decode import AG_UI, DONE, Decoded, Decoder
from booth.wire.events import Event
from booth.wire.sse import Frame, FrameTooLarge, SseParser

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
    events: list[Event]  # a translated frame may stand for several
    mark: Mark = ""
    notes: tuple[str, ...] = ()  # why it is marked
    unknown: tuple[str, ...] = ()  # JSON Pointers of the fields that the protocol does not have


class RowReader:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._dialect = tape.dialect or dialects.recognize("".join(tape.chunks[:8]))
        self._parser = self._new_parser()
        self._chunk = self._offset = 0
        self._start: Place = (0, 0)
        self._cursor = ""
        self._first_stamp = 0.0
        self._is_finished = False
        run = dialects.RunContext(run_input(tape.start), tape.start.session_id)
        self._decode, self._decoder = self._dialect.translator(run), self._dialect.frame_decoder

    def _new_parser(self) -> SseParser:
        return SseParser(data_fields=self._dialect.data_fields)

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
            self._parser, self._start = self._new_parser(), (chunk, 0)
            self._cursor = self._tape.connections[chunk]
        text = self._tape.chunks[chunk]
        blank = _FRAME_END.search(text, offset, offset + _PIECE)
        end = blank.end() if blank else min(offset + _PIECE, len(text))
        self._chunk, self._offset = (chunk + 1, 0) if end == len(text) else (chunk, end)
        return text[offset:end], (chunk, end)

    def _close(self) -> list[Row]:
        self._is_finished = True
        rows, end = [], (self._chunk - 1, len("".join(self._tape.chunks[-1:])))
        if frame := self._parser.close():
            row = self._row(frame, end)
            is_half = row.mark == "violation" and row.notes[0].startswith("Invalid JSON")
            rows.append(row._replace(mark="ignored") if is_half else row)
        if held := self._decode([DONE]).events:  # the dialect waited for the response's end
            rows.append(Row(Frame(DONE), end, end, None, held[-1]["type"], held))
        return rows

    def _row(self, frame: Frame, end: Place) -> Row:
        is_repeat = self._is_repeat(frame)
        decoded = Decoded[Event]() if is_repeat else self._decode((frame.data,))
        events, is_plain = decoded.events, self._decoder is AG_UI
        translated = events[-1]["type"] if events else ""
        kind = translated if events and is_plain else _kind_of(frame.data) or translated
        unknown = _unknown_fields(self._decoder, frame.data) if events and self._decoder else ()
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
