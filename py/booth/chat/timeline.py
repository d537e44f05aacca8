"""Items in order: a linked list in persistent maps, so no change costs more than a look-up."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rpds import HashTrieMap

from booth.chat.items import Entry, Item

EDGE = "\0"  # the key before the first item, and after the last


class Timeline(NamedTuple):
    items: HashTrieMap[str, Item] = HashTrieMap()
    following: HashTrieMap[str, str] = HashTrieMap({EDGE: EDGE})
    preceding: HashTrieMap[str, str] = HashTrieMap({EDGE: EDGE})

    @staticmethod
    def of(items: Sequence[Item]) -> Timeline:
        keys = [item.key for item in items]
        these, nexts = [EDGE, *keys], [*keys, EDGE]
        return Timeline(
            HashTrieMap(dict(zip(keys, items, strict=True))),
            HashTrieMap(dict(zip(these, nexts, strict=True))),
            HashTrieMap(dict(zip(nexts, these, strict=True))),
        )

    @property
    def last(self) -> Item | None:
        return self.items.get(self.preceding[EDGE])

    def entry(self, key: str) -> Entry | None:
        item = self.items.get(key)
        return item if isinstance(item, Entry) else None

    def forward(self, after: str = EDGE) -> Iterator[Item]:
        return self._walk(self.following, after)

    def backward(self, before: str = EDGE) -> Iterator[Item]:
        return self._walk(self.preceding, before)

    def put(self, item: Item, after: str | None = None) -> Timeline:
        """Replaces the item where it stands, or adds it after a key: by default, the last."""
        key, following, preceding = item.key, self.following, self.preceding
        if key not in following:
            previous = preceding[EDGE] if after is None else after
            successor = following[previous]
            following = following.insert(previous, key).insert(key, successor)
            preceding = preceding.insert(successor, key).insert(key, previous)
        return Timeline(self.items.insert(key, item), following, preceding)

    def without(self, key: str) -> Timeline:
        previous, successor = self.preceding[key], self.following[key]
        return Timeline(
            self.items.remove(key),
            self.following.remove(key).insert(previous, successor),
            self.preceding.remove(key).insert(successor, previous),
        )

    def _walk(self, links: HashTrieMap[str, str], key: str) -> Iterator[Item]:
        items = self.items
        while (key := links[key]) != EDGE:
            yield items[key]
