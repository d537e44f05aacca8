"""Which part of a long thread is in the page. The rest costs nothing."""

from collections.abc import Iterator
from itertools import islice

from booth.chat.items import Entry, Item
from booth.chat.timeline import EDGE, Timeline

FIRST = 10  # items drawn at once, enough to fill a screen
STEP = 20
USUAL = 70
MOST = 150


class Window:
    """From `first` to `last`; with no `last`, to the end, however that grows."""

    def __init__(self) -> None:
        self._first = self._last = ""
        self._links: object = None
        self._keys: list[str] = []
        self.has_older = self.has_newer = False

    def keys(self, timeline: Timeline, following: bool) -> list[str]:
        """The very same list as last time, unless it has changed."""
        if self._links is timeline.following:
            return self._keys
        self._links = timeline.following
        if self._last not in timeline.items:
            self._last = ""
        keys = (
            _take(_from(timeline, self._first), MOST + 1) if self._first in timeline.items else []
        )
        if self._last in keys:
            del keys[keys.index(self._last) + 1 :]
        elif not keys or (len(keys) > MOST and following):
            recent = _take(timeline.backward(), USUAL)
            kept = sum(key in self._keys for key in recent)
            keys = recent[: USUAL if kept else FIRST][::-1]
        elif len(keys) > MOST:
            self._last = keys[-1]
        self._first = keys[0] if keys else ""
        self.has_older = bool(keys and _take(timeline.backward(keys[0]), 1))
        self.has_newer = bool(keys and _take(timeline.forward(keys[-1]), 1))
        if not self.has_newer:
            self._last = ""
        if keys != self._keys:
            self._keys = keys
        return self._keys

    @property
    def is_short(self) -> bool:
        return self.has_older and not self.has_newer and len(self._keys) < USUAL

    def show_older(self, timeline: Timeline) -> None:
        if self._first in timeline.items:
            keys = _take(timeline.backward(self._first), STEP)[::-1] + self._keys
            self._move(keys[0], keys[MOST - 1] if len(keys) > MOST else self._last)

    def show_newer(self, timeline: Timeline) -> None:
        if self._last in timeline.items:
            keys = self._keys + _take(timeline.forward(self._last), STEP)
            self._move(keys[-MOST:][0], keys[-1])

    def show_start(self, timeline: Timeline) -> None:
        if keys := _take(timeline.forward(), STEP):
            self._move(keys[0], keys[-1])

    def show_end(self) -> None:
        if self.has_newer:
            self._move("", "")

    def _move(self, first: str, last: str) -> None:
        self._first, self._last, self._links = first, last, None


def _from(timeline: Timeline, key: str) -> Iterator[Item]:
    return timeline.forward(timeline.preceding.get(key, EDGE))


def _take(items: Iterator[Item], count: int) -> list[str]:
    """A result is drawn in its call's card, so it takes no room of its own."""
    drawn = (item.key for item in items if not (isinstance(item, Entry) and item.role == "tool"))
    return list(islice(drawn, count))
