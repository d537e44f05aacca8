"""Brings a thread up to date with the session that a desk holds for it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from booth.chat import history
from booth.chat.actions import SessionLoaded
from booth.chat.effects import Update
from booth.chat.items import Entry, Item
from booth.chat.text import Text
from booth.chat.thread import Fork, Thread
from booth.wire.messages import Message, text_of


def on_session_loaded(thread: Thread, loaded: SessionLoaded) -> Update:
    """Only adds: the page's own record is the richer one, and the server's may be a summary."""
    if thread.busy:
        return Update(thread)
    entries = _entries(thread.timeline.forward(), thread.forks.values())
    held = Counter(_gist(history.to_message(entry)) for entry in entries)
    ever, asked = set(held), thread.timeline.entry(thread.turn)
    summaries = [m for m in loaded.messages if m["role"] == "system" and _gist(m) not in ever]
    later: list[Message] = []
    answer = ""  # the server's, to this thread's last message
    for exchange in _exchanges(loaded.messages):
        question, reply = _gist(exchange[0]), _gist(exchange[-1])
        # A retry gives the server the same question twice, and the page only once.
        if held[question] <= 0 and not (question in ever and held[reply] > 0):
            later += exchange
        elif asked and question == _gist(history.to_message(asked)):
            answer = _said(exchange)
        held.subtract(map(_gist, exchange))
    thread = _with_rest_of(answer, thread)
    if not summaries and not later:
        return Update(thread)
    items = [
        item
        for item in thread.timeline.forward()
        if not (summaries and isinstance(item, Entry) and item.role == "system")
    ]
    first, last = ([_entry(thread, each) for each in part] for part in (summaries, later))
    thread = history.rebuild(thread, [*first, *items, *last])
    if later:  # the page's own last run is no longer the conversation's last
        thread = thread._replace(ending=None, unheard=False)
    return Update(thread._replace(session_id=loaded.session_id, marks=thread.marks + 1))


def _entries(items: Iterable[Item], forks: Iterable[Fork]) -> Iterator[Entry]:
    yield from (item for item in items if isinstance(item, Entry))
    for fork in forks:
        for branch in fork.earlier + fork.later:
            yield from _entries(branch.items, branch.forks.values())


def _exchanges(messages: list[Message]) -> list[list[Message]]:
    exchanges: list[list[Message]] = []
    for message in messages:
        if message["role"] == "user" or (not exchanges and message["role"] != "system"):
            exchanges.append([message])
        elif message["role"] != "system":
            exchanges[-1].append(message)
    return exchanges


def _with_rest_of(answer: str, thread: Thread) -> Thread:
    """Adds what the page missed. It stays marked incomplete: the server's may be cut short too."""
    ending, timeline = thread.ending, thread.timeline
    if not answer or not ending or ending.outcome != "truncated":
        return thread
    said = _said(map(history.to_message, _entries(timeline.forward(thread.turn), ())))
    if not answer.startswith(said) or answer == said:
        return thread
    rest, before = answer.removeprefix(said), timeline.preceding[ending.key]
    entry = timeline.entry(before)
    if entry and entry.role == "assistant" and not entry.calls:
        return thread.put(entry._replace(text=Text.of(_text(history.to_message(entry)) + rest)))
    entry = _entry(thread, {"id": f"{thread.id}-rest", "role": "assistant", "content": rest})
    return thread._replace(timeline=timeline.put(entry, before), marks=thread.marks + 1)


def _entry(thread: Thread, message: Message) -> Entry:
    """The server's turns have no ids, and their positions shift as it summarises."""
    name = f"{message['id']}-{thread.marks}"
    return history.to_entry(name, {**message, "id": name})


def _said(messages: Iterable[Message]) -> str:
    return "".join(_text(each) for each in messages if each["role"] == "assistant")


def _text(message: Message) -> str:
    content = message.get("content", "")
    return text_of(content) if isinstance(content, str | list) else ""


def _gist(message: Message) -> tuple[str, str]:
    return message["role"], _text(message).strip()
