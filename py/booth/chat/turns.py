"""A turn: a user message, and all that follows it up to the next one."""

from itertools import takewhile

from booth.chat.items import Entry, Item
from booth.chat.timeline import Timeline


def turn_around(timeline: Timeline, key: str) -> list[Item]:
    """The items of the turn that has this key, without its user message."""
    if not (item := timeline.items.get(key)):
        return []
    later = [*takewhile(_is_reply, timeline.forward(key))]
    if not _is_reply(item):
        return later
    return [*reversed([*takewhile(_is_reply, timeline.backward(key))]), item, *later]


def _is_reply(item: Item) -> bool:
    return not (isinstance(item, Entry) and item.role == "user")
