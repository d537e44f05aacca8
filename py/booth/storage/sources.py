"""What the `sources` events of one turn say, for the page and for text that leaves it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import mdurl

from booth.chat.items import Entry, Item, Signal
from booth.chat.plain_text import words_of
from booth.chat.thread import Thread
from booth.chat.turns import turn_around
from booth.markdown.links import normalize
from booth.markdown.syntax.inline import CITATION

MAX_SOURCES = 200
MAX_TITLE, MAX_SNIPPET, MAX_URL = 200, 600, 2000  # characters


class Source(NamedTuple):
    title: str
    url: str
    host: str
    snippet: str


def sources_in(items: Sequence[Item], part: slice = slice(None)) -> list[Source]:
    """One that cannot be read still takes its number, so that later citations stay right."""
    listed = [each for value in lists_in(items, "sources") for each in value[:MAX_SOURCES]]
    return [*map(_source, listed[:MAX_SOURCES][part])]


def cited_by(entry: Entry, thread: Thread) -> list[str]:
    """A line of plain text for each source that the answer cites."""
    marks = CITATION.findall(words_of(entry)) if entry.role == "assistant" else []
    numbers = {int(each) for mark in marks for each in mark.split(",")}
    sources = sources_in(turn_around(thread.timeline, entry.key)) if numbers else []
    return [
        " ".join([f"[{number}]", *title.split(), *([url] if url and url != title else [])])
        for number, (title, url, _, _) in enumerate(sources, 1)
        if number in numbers and title
    ]


def lists_in(items: Sequence[Item], name: str) -> list[list[object]]:
    signals = (each for each in items if isinstance(each, Signal))
    return [each.value for each in signals if each.name == name and isinstance(each.value, list)]


def _source(given: object) -> Source:
    fields = given if isinstance(given, dict) else {"url": given}
    title, address, snippet = (_text(fields.get(name)) for name in ("title", "url", "snippet"))
    is_web = re.match(r"https?://", address, re.IGNORECASE) and len(address) <= MAX_URL
    url = normalize(address) if is_web else ""
    host = mdurl.parse(url).hostname or ""
    return Source(_cut(title or address, MAX_TITLE), url, host, _cut(snippet, MAX_SNIPPET))


def _text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[:limit] + "…"
