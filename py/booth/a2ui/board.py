"""All the surfaces of a thread, and where each one stands in the transcript.

A surface stands at the last call or activity that changed it, which is where the person looks.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from booth.a2ui.limits import Invalid
from booth.a2ui.sources import Source, source_of
from booth.a2ui.surfaces import Surface, apply
from booth.chat.items import Call, Entry, Item
from booth.chat.problems import Problem
from booth.chat.thread import Thread
from booth.chat.timeline import EDGE
from booth.wire.a2ui import ACTIVITY, GENERATE, is_surface_call

type Subject = Call | Entry


class Slot(NamedTuple):
    """What one call or activity shows."""

    surfaces: tuple[Surface, ...] = ()
    problems: tuple[Problem, ...] = ()
    progress: str = "done"
    has_moved: bool = False  # a later one has changed a surface that stood here
    is_relayed: bool = False  # by the AG-UI middleware, which reports each action itself


class _Found(NamedTuple):
    origin: str
    subject: Subject
    source: Source


class _Step(NamedTuple):
    found: _Found
    touched: dict[str, Surface]  # by key
    problems: tuple[Problem, ...]
    latest: dict[str, Surface]  # of the whole thread so far, by id


class Board:
    def __init__(self) -> None:
        self._timeline: object = None
        self._run: object = None  # for which `_earlier` holds
        self._earlier: list[str] = []  # keys of the entries with A2UI, before this turn
        self._sources: dict[int, tuple[Subject, Source]] = {}  # by the subject's identity
        self._steps: list[_Step] = []
        self._slots: dict[int, Slot] = {}

    def slot_of(self, subject: Subject, thread: Thread) -> Slot:
        if id(subject) not in self._sources:  # a run has changed an earlier turn
            self._timeline = self._run = None
            self.follow(thread)
        return self._slots.get(id(subject), Slot())

    def follow(self, thread: Thread) -> bool:
        """Whether a call or an activity that is itself unchanged now shows something else."""
        if thread.timeline is self._timeline:
            return False
        self._timeline = thread.timeline
        subjects = [each for item in self._items(thread) for each in _subjects_in(item)]
        if [*map(id, subjects)] == [*self._sources]:
            return False
        known, before = self._sources, self._slots
        self._sources = {id(s): known.get(id(s)) or (s, source_of(s)) for s in subjects}
        self._fold(_without_repeats(self._sources.values()))
        self._slots = self._place({each.id for each in subjects if isinstance(each, Call)})
        return any(
            before.get(each) != self._slots.get(each) for each in known.keys() & self._sources
        )

    def _items(self, thread: Thread) -> list[Item]:
        """While a run streams, the turns before its own are searched only once."""
        timeline, run = thread.timeline, (thread.id, thread.turn, thread.run and thread.run.id)
        turn = thread.turn if thread.turn in timeline.items else EDGE
        if run != self._run or not thread.streaming:
            earlier = timeline.backward(turn) if turn != EDGE else ()
            self._run, self._earlier = run, [i.key for i in earlier if any(_subjects_in(i))][::-1]
        return [*filter(None, map(timeline.items.get, self._earlier)), *timeline.forward(turn)]

    def _fold(self, sources: list[_Found]) -> None:
        steps: list[_Step] = []
        for step, found in zip(self._steps, sources, strict=False):
            if step.found.source is not found.source or step.found.origin != found.origin:
                break
            steps.append(step)
        for found in sources[len(steps) :]:
            steps.append(_step(found, steps[-1].latest if steps else {}))
        self._steps = steps

    def _place(self, call_ids: set[str]) -> dict[int, Slot]:
        slots, later = {}, set[str]()
        for (_, subject, source), touched, problems, _ in reversed(self._steps):
            here = tuple(surface for key, surface in touched.items() if key not in later)
            later.update(touched)
            is_relayed = any(_stands_for(subject, each) for each in call_ids)
            has_moved = len(here) < len(touched)
            slots[id(subject)] = Slot(here, problems, source.progress, has_moved, is_relayed)
        return slots


def _subjects_in(item: Item) -> Iterator[Subject]:
    if isinstance(item, Entry):
        if item.fields.get("activityType") == ACTIVITY:
            yield item
        yield from (call for call in item.calls if is_surface_call(call.name, call.result))


def _step(found: _Found, before: dict[str, Surface]) -> _Step:
    latest, touched, problems = dict(before), {}, [found.source.problem]
    for message in found.source.messages:
        try:
            surface = apply(message, latest, found.origin)
        except Invalid as error:
            problems.append(error.problem)
        else:
            latest[surface.id] = touched[surface.key] = surface
    return _Step(found, touched, tuple(dict.fromkeys(filter(None, problems))), latest)


def _stands_for(activity: Subject, call_id: str) -> bool:
    """The middleware names its activity after the call, with any surface's id in between."""
    name = activity.fields["id"] if isinstance(activity, Entry) else ""
    return name.startswith(f"{ACTIVITY}-") and name.endswith(f"-{call_id}")


def _without_repeats(sources: Iterable[tuple[Subject, Source]]) -> list[_Found]:
    """One surface may come as an outer call's result, its inner calls, and an activity too."""
    kept: dict[str, _Found] = {}
    outer: _Found | None = None
    turn = ""
    for subject, source in sources:
        if isinstance(subject, Entry):
            for each in [*kept.values()][::-1]:
                if isinstance(each.subject, Call) and each.subject.turn != turn:
                    break
                if _stands_for(subject, each.origin.rpartition("\n")[2]):
                    del kept[each.origin]
            kept[subject.key] = _Found(subject.key, subject, source)
            continue
        turn = subject.turn
        if outer and _is_inner(subject, source, outer):
            if outer.origin in kept and outer.source.progress == "building":
                kept[outer.origin] = _Found(outer.origin, subject, source)  # the latest attempt
            continue
        origin = f"{turn}\n{subject.id}"
        while origin in kept:  # some models number their calls anew in each response
            origin = f"+{origin}"
        found = _Found(origin, subject, source)
        if not source.is_arguments:
            outer = found
        if not any(_stands_for(each.subject, subject.id) for each in [*kept.values()][-1:]):
            kept[origin] = found
    return [*kept.values()]


def _is_inner(call: Call, source: Source, found: _Found) -> bool:
    outer = found.subject
    if not source.is_arguments or not isinstance(outer, Call) or outer.turn != call.turn:
        return False
    was_during = outer.ended >= call.began > 0 and source.surface_ids <= found.source.surface_ids
    return outer.name == GENERATE or was_during
