"""A message's words, a file's name and a thread's title, as plain text."""

from booth.chat.items import Entry, Item
from booth.chat.thread import Thread
from booth.wire.messages import Part, text_of
from booth.wire.think_tags import without_thinking

TITLE_LENGTH = 80
MAX_TITLE = 200  # of one that the person chose


def words_of(item: Item) -> str:
    """What the person or the agent said in it."""
    if not isinstance(item, Entry) or item.role not in ("user", "assistant"):
        return ""
    text = text_of(item.fields.get("content", "")) if item.text is None else str(item.text)
    return without_thinking(text) if item.role == "assistant" else text


def title_of(thread: Thread) -> str:
    first = next(filter(None, map(words_of, thread.timeline.forward())), "")
    return " ".join(first[: TITLE_LENGTH * 4].split())[:TITLE_LENGTH]


def name_of(part: Part) -> str:
    metadata = part.get("metadata")
    named = metadata.get("filename") or metadata.get("title") if isinstance(metadata, dict) else ""
    return named if named and isinstance(named, str) else part["type"]
