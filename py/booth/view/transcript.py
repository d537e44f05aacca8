"""The thread as rows. A row is drawn again only when what it is made of has changed."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from booth.chat import branches, problems
from booth.chat.items import ANSWER, Ending, Entry, Item, Signal
from booth.chat.thread import Thread
from booth.markup import Box, Node, box
from booth.view import messages
from booth.view.activities import Activity
from booth.view.controls import button
from booth.view.prose import Prose
from booth.view.questions import answer_record, question_card
from booth.view.scene import Scene
from booth.view.window import Window
from booth.view.work import WorkPanel
from booth.wire.messages import UserMessage

INTRODUCTION = 300  # characters; a longer text is worth copying, whatever follows it


class Row(NamedTuple):
    key: str
    is_work: bool
    keys: list[str]  # of its items
    note: str = ""  # for an answer, its turn; for work, whether an answer introduces it
    leads: bool = False  # an answer that a tool call or a question follows


class _Drawn:
    def __init__(self) -> None:
        self.source: object = None
        self.node: Box | None = None
        self.painter: Any = None  # what keeps the row's work from one frame to the next


class Transcript:
    def __init__(self, scene: Scene) -> None:
        self.window = Window()
        self._scene = scene
        self._drawn: dict[str, _Drawn] = {}
        self._keys: list[str] = []
        self._items: list[Item] = []
        self._rows: list[Row] = []
        self._context: object = None
        self._forks: object = None
        self._row_of: list[list[int]] = []  # by item
        self._nodes: list[Box | None] = []
        self._late: set[int] = set()  # rows that are not drawn in full yet

    @property
    def is_behind(self) -> bool:
        return bool(self._late)

    def draw(
        self, thread: Thread, following: bool, unsent: Sequence[UserMessage] = ()
    ) -> tuple[Node, ...]:
        scene, window = self._scene, self.window
        keys = window.keys(thread.timeline, following)
        items = list(map(thread.timeline.items.__getitem__, keys))
        changed = self._changed_rows(thread, keys, items)
        self._late, has_drawn = set(), False
        for number in sorted(changed, reverse=True):  # the end is what the person looks at
            drawn = self._drawn[self._rows[number].key]
            if drawn.node and has_drawn and scene.out_of_time():  # it stays as it is, for a frame
                self._nodes[number], scene.behind = drawn.node, True
                self._late.add(number)
                continue
            was_behind, scene.behind = scene.behind, False
            before = drawn.source
            self._nodes[number] = self._draw_row(self._rows[number], thread)
            has_drawn |= scene.behind or drawn.source is not before
            if scene.behind:
                self._late.add(number)
            scene.behind |= was_behind
        older = (
            button(scene.t("Show earlier messages"), "older", "quiet") if window.has_older else None
        )
        return (
            *([box("div", "older", older, class_="edge")] if older else []),
            *filter(None, self._nodes),
            *(() if window.has_newer else self._tail(thread, unsent)),
        )

    def _changed_rows(self, thread: Thread, keys: list[str], items: list[Item]) -> set[int]:
        context = (
            self._scene.revision,
            thread.ending,
            thread.busy,
            bool(thread.questions),
            thread.backend,
        )
        before, self._items = self._items, items
        if keys is self._keys and thread.forks is self._forks and context == self._context:
            moved = [at for at, item in enumerate(items) if item is not before[at]]
            if all(_shape(items[at]) == _shape(before[at]) for at in moved):
                return self._late.union(*(self._row_of[at] for at in moved))
        self._keys, self._context, self._forks = keys, context, thread.forks
        # A turn of hundreds of steps outgrows the window, and leaves its user message behind.
        outgrown = thread.turn not in keys and not self.window.has_newer
        self._rows = _plan(items, thread.turn if outgrown else "")
        self._drawn = {row.key: self._drawn.get(row.key) or _Drawn() for row in self._rows}
        self._nodes = [None] * len(self._rows)
        positions = {key: at for at, key in enumerate(keys)}
        self._row_of = [[] for _ in keys]
        for number, row in enumerate(self._rows):
            for key in row.keys:
                self._row_of[positions[key]].append(number)
        return set(range(len(self._rows)))

    def _draw_row(self, row: Row, thread: Thread) -> Box | None:
        scene, drawn = self._scene, self._drawn[row.key]
        items = list(map(thread.timeline.items.__getitem__, row.keys))
        is_last = items[0] is thread.ending and not thread.busy
        is_reply = _is_reply(row, items[0], thread)
        fork = thread.forks.get(row.key)
        versions = fork and [*map(len, fork)]
        source = items, row.note, is_last, is_reply, versions, thread.backend, scene.revision
        if source != drawn.source:
            if row.is_work:
                drawn.painter = drawn.painter or WorkPanel(row.key, scene)
                drawn.node = drawn.painter.draw(items, introduced=bool(row.note))
            else:
                drawn.node = self._single(items[0], row, drawn, is_last, thread)
            drawn.source = None if scene.behind else source
        return drawn.node

    def _single(
        self, item: Item, row: Row, drawn: _Drawn, is_last: bool, thread: Thread
    ) -> Box | None:
        scene = self._scene
        if isinstance(item, Ending):
            return messages.ending(item, is_last, scene)
        if isinstance(item, Signal) and item.name == ANSWER:
            return answer_record(item, scene.t)
        if isinstance(item, Signal):
            known = scene.renderers.knows(item)
            return box("div", item.key, scene.renderers.draw(item)) if known else None
        assert isinstance(item, Entry)
        if item.role == "user":
            can_edit = self._can_restart(thread, item.key)
            return messages.user_message(item, thread.forks.get(item.key), can_edit, scene)
        if item.role == "activity":
            drawn.painter = drawn.painter or Activity(scene)
            card: Box = drawn.painter.draw(item)
            return card
        if item.role != "assistant":
            return messages.strip(item)
        drawn.painter = drawn.painter or Prose(scene)
        turn = row.note if _is_reply(row, item, thread) else None
        if turn and not self._can_restart(thread, turn):
            turn = ""
        return messages.answer(item, drawn.painter.draw(item), turn, scene)

    def _can_restart(self, thread: Thread, key: str) -> bool:
        return self._scene.can_branch and branches.can_restart(thread, key)

    def _tail(self, thread: Thread, unsent: Sequence[UserMessage]) -> Iterator[Node]:
        scene = self._scene
        if thread.run and thread.run.link == "lost":
            lost = (
                problems.CUT_SHORT["dropped"]
                if thread.run.cursor
                else problems.FAILED["unreachable"]
            )
            yield box("div", "lost", messages.failure(lost, scene.t, is_last=True), class_="ending")
        count = len(thread.questions)
        for number, question in enumerate(thread.questions, 1):
            call = thread.call(question.interrupt.get("toolCallId", ""))
            yield question_card(question, call, f"{number} / {count}" if count > 1 else "", scene)
        is_held = thread.queued and not thread.busy and not thread.questions
        for message in {each["id"]: each for each in (*thread.queued, *unsent)}.values():
            if message["id"] not in thread.timeline.items:
                is_next = bool(is_held) and message is thread.queued[0]
                yield messages.queued_message(message, is_next, scene)


def _is_reply(row: Row, item: Item, thread: Thread) -> bool:
    """Whether it is a finished answer, and more than a word before a tool call or a question."""
    if not isinstance(item, Entry) or item.streaming or not item.text:
        return False
    is_latest = bool(row.note) and row.note == thread.turn
    if is_latest and thread.busy:  # a call may yet follow, and the buttons would only flash
        return False
    return item.text.size > INTRODUCTION or not (row.leads or (is_latest and thread.questions))


def _shape(item: Item) -> tuple[bool, bool]:
    """Whether it has a row of its own, and whether it belongs in a panel of work."""
    if isinstance(item, Ending | Signal):
        return True, False
    if not isinstance(item, Entry) or item.owner:
        return False, True
    speaks = bool(item.text and item.text.size)
    if item.role == "reasoning":
        return False, speaks
    return speaks or item.role in ("user", "activity"), bool(item.calls)


def _plan(items: list[Item], turn: str) -> list[Row]:
    rows: list[Row] = []
    last_answer: int | None = None
    for item in items:
        stands_alone, is_work = _shape(item)
        role = item.role if isinstance(item, Entry) else ""
        if stands_alone:
            if role == "user":
                turn, last_answer = item.key, None
            elif role == "assistant":
                if last_answer is not None:
                    rows[last_answer] = rows[last_answer]._replace(note="")
                last_answer = len(rows)
            rows.append(Row(item.key, False, [item.key], turn if role == "assistant" else ""))
        is_record = isinstance(item, Signal) and item.name == ANSWER
        if last_answer is not None and (is_record or (isinstance(item, Entry) and item.calls)):
            rows[last_answer] = rows[last_answer]._replace(leads=True)
        if is_work and rows and rows[-1].is_work:
            rows[-1].keys.append(item.key)
        elif is_work:
            introduced = "yes" if last_answer == len(rows) - 1 else ""
            rows.append(Row(f"work {item.key}", True, [item.key], introduced))
    return rows
