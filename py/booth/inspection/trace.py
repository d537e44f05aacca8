"""A run, decoded a step at a time, and its thread as it was after any event."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import NamedTuple

from booth.chat.actions import Closed, Received
from booth.chat.effects import Update, Warn
from booth.chat.patch import diff
from booth.chat.reducer import update
from booth.chat.thread import Thread
from booth.inspection.rows import Row, RowReader
from booth.inspection.tapes import Tape
from booth.inspection.timing import Timing
from booth.wire.stream import condense
from booth.wire.tolerance import Json

STEP = 64  # rows
MAX_CHECKPOINTS = 256  # each may hold its own copy of a large state
MAX_CHANGES = 50  # listed for one event
STATE_KINDS = ("STATE_SNAPSHOT", "STATE_DELTA")
# No clock reads when these came, so neighbours are folded at once.
_UNTIMED = ("_CONTENT", "_CHUNK", "_ARGS", "_DELTA", "RAW", "token")


class Change(NamedTuple):
    op: str
    path: str
    old: Json
    new: Json


class Trace:
    """Events are numbered from 1. Effects are never carried out."""

    def __init__(self, tape: Tape) -> None:
        self.tape = tape
        self.rows: list[Row] = []
        self.kinds: Counter[str] = Counter()
        self.marked = 0
        self.violation = 0  # the number of the event that broke the protocol
        self.state_events: list[int] = []
        self.timing = Timing(tape.start)
        self._reader = RowReader(tape)
        self._latest = tape.start
        self._checkpoints = [(0, tape.start)]
        self._spacing = STEP
        self._changes: dict[int, list[Change]] = {}

    @property
    def has_more(self) -> bool:
        return self._reader.has_more

    def step(self) -> None:
        for rows in _batches(self._reader.read(STEP)):
            self._take(rows)
        if len(self.rows) - self._checkpoints[-1][0] >= self._spacing:
            self._checkpoints.append((len(self.rows), self._latest))
        if len(self._checkpoints) > MAX_CHECKPOINTS:
            self._checkpoints, self._spacing = self._checkpoints[::2], self._spacing * 2

    def thread_at(self, number: int) -> Thread:
        if number >= len(self.rows):
            return self._latest
        nearest = bisect_right(self._checkpoints, number, key=itemgetter(0)) - 1
        done, thread = self._checkpoints[nearest]
        for rows in _batches(self.rows[done:number]):
            thread = self._fold(thread, rows).thread
        return thread

    def outcome(self) -> Thread:
        """The thread once the stream has ended, which may be too early."""
        return update(self._latest, Closed(self.tape.start.active.id, "ended")).thread

    def changes_at(self, number: int) -> list[Change]:
        """What an event did to the shared state. One more than is listed, if there are more."""
        if number not in self._changes:
            before = self.thread_at(number - 1)
            after = self._fold(before, [self.rows[number - 1]]).thread
            self._changes[number] = [
                Change(it["op"], it["path"], _value_at(before.state, it), it.get("value"))
                for it in islice(diff(before.state, after.state), MAX_CHANGES + 1)
            ]
        return self._changes[number]

    def as_sse(self) -> str:
        """As it came. After a reconnection, without the half frames and the repeats."""
        if not any(0 < first < len(self.tape.chunks) for first in self.tape.connections):
            return "".join(self.tape.chunks)
        return "".join(frame_text(row) + "\n" for row in self.rows if row.mark != "repeat")

    def _take(self, rows: list[Row]) -> None:
        before = self._latest
        after, effects = self._fold(before, rows)
        warnings = tuple(effect.text for effect in effects if isinstance(effect, Warn))
        broke = before.run and not after.run
        if (broke or warnings) and len(rows) > 1:  # which of them was it?
            for row in rows:
                self._take([row])
            return
        if broke:
            self.violation = len(self.rows) + 1
            problem = after.ending and after.ending.outcome == "rejected" and after.ending.problem
            said = (problem.said,) if problem else rows[0].notes
            rows = [rows[0]._replace(mark="violation", notes=said)]
        elif warnings:
            rows = [rows[0]._replace(mark="warning", notes=rows[0].notes + warnings)]
        elif not before.run:
            rows = [row._replace(mark="ignored") for row in rows]
        self._latest = after
        for row in rows:
            self.rows.append(row)
            self.kinds[row.kind] += 1
            self.marked += bool(row.mark)
            self.timing.add(len(self.rows), row)
            if row.kind in STATE_KINDS:
                self.state_events.append(len(self.rows))

    def _fold(self, thread: Thread, rows: Sequence[Row]) -> Update:
        if not (run := thread.run):
            return Update(thread)
        # Copies, since `condense` changes what it is given.
        events = condense([event.copy() for row in rows for event in row.events])
        if events:
            return update(thread, Received(run.id, self.tape.began + (rows[-1].at or 0), events))
        if rows[0].mark == "violation":
            return update(thread, Closed(run.id, "malformed", rows[0].notes[0]))
        return Update(thread)


def as_it_looked(past: Thread, live: Thread) -> Thread:
    """Mends two things that the stream alone gets wrong, both about approvals."""
    # The simple dialect sends its answers in a separate request, so a denial reads as expiry.
    for name in past.homes:
        if name in live.homes and _decisions(name, past, live) == ["expired", "denied"]:
            past = past.with_call(name, decision="denied")
    # An open one had not expired at that moment, whatever the clock says now.
    return past._replace(questions=tuple(each._replace(expires=0) for each in past.questions))


def without_guessed_questions(thread: Thread) -> Thread:
    """A capture does not say which tools the page offered, so an open call may be one of those."""
    asked = (each for each in thread.questions if each.channel not in ("tool", "page"))
    return thread._replace(questions=tuple(asked))


def _decisions(call_id: str, *threads: Thread) -> list[str]:
    return [call.decision for thread in threads if (call := thread.call(call_id))]


def frame_text(row: Row) -> str:
    data, frame_id, name = row.frame
    fields = [("id", frame_id)] * bool(frame_id) + [("event", name)] * bool(name)
    fields += [("data", line) for line in data.split("\n")]
    return "".join(f"{field}: {value}\n" for field, value in fields)


def _batches(rows: Sequence[Row]) -> Iterator[list[Row]]:
    for is_untimed, neighbours in groupby(rows, _may_join):
        batch = list(neighbours)
        yield from [batch] if is_untimed else ([row] for row in batch)


def _may_join(row: Row) -> bool:
    return row.mark != "violation" and row.kind.endswith(_UNTIMED)


def _value_at(document: Json, change: dict[str, Json]) -> Json:
    if change["op"] == "add":
        return None
    for token in change["path"].split("/")[1:]:
        key = token.replace("~1", "/").replace("~0", "~")
        document = document[int(key) if isinstance(document, list) else key]
    return document
