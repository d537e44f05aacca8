"""Brings a thread up to date with the session that a desk holds for it."""

from collections import Counter

from booth.chat import history
from booth.chat.actions import SessionLoaded
from booth.chat.effects import Update
from booth.chat.items import Entry
from booth.chat.thread import Thread
from booth.wire.messages import Message, text_of


def on_session_loaded(thread: Thread, loaded: SessionLoaded) -> Update:
    """Only adds: the page's own record is the richer one, and the server's may be a summary."""
    if thread.busy:
        return Update(thread)
    held = Counter(_gist(message) for message in history.messages_of(thread))
    held.update(
        _gist(history.to_message(item))
        for fork in thread.forks.values()
        for branch in fork.earlier + fork.later
        for item in branch.items
        if isinstance(item, Entry)
    )
    summaries: list[Entry] = []
    later: list[Entry] = []
    is_new = not held
    for message in loaded.messages:
        known = held[gist := _gist(message)] > 0
        held[gist] -= 1
        if message["role"] == "user":
            is_new = not known
        if message["role"] == "system" and not known:
            summaries.append(_entry(thread, message))
        elif message["role"] != "system" and is_new:
            later.append(_entry(thread, message))
    if not summaries and not later:
        return Update(thread)
    items = [
        item
        for item in thread.timeline.forward()
        if not (summaries and isinstance(item, Entry) and item.role == "system")
    ]
    thread = history.rebuild(thread, [*summaries, *items, *later])
    return Update(thread._replace(session_id=loaded.session_id, marks=thread.marks + 1))


def _entry(thread: Thread, message: Message) -> Entry:
    """The server's turns have no ids, and their positions shift as it summarises."""
    name = f"{message['id']}-{thread.marks}"
    return history.to_entry(name, {**message, "id": name})


def _gist(message: Message) -> tuple[str, str]:
    content = message.get("content", "")
    return message["role"], text_of(content).strip() if isinstance(content, str | list) else ""
