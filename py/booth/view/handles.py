"""Item keys as the page carries them. A key may hold any character; an attribute may not."""

from urllib.parse import quote, unquote

from booth.chat.items import Call
from booth.chat.thread import Thread


def handle_of(key: str) -> str:
    return quote(key)


def key_of(handle: str) -> str:
    return unquote(handle)


def place_of(key: str, position: int) -> str:
    return f"{handle_of(key)} {position}"


def call_at(thread: Thread, place: str) -> Call | None:
    handle, _, position = place.partition(" ")
    entry = thread.timeline.entry(key_of(handle))
    return entry.calls[int(position)] if entry and int(position) < len(entry.calls) else None
