"""The text that a search looks through, and the terms that it looks for."""

import re
from collections.abc import Iterable, Iterator

from booth.chat.items import Entry, Item
from booth.chat.plain_text import name_of, words_of
from booth.chat.thread import Fork, Thread

_LINK_TARGET = re.compile(r"\]\(([^()\s]*)\)")


def search_text(thread: Thread) -> str:
    """What was said in every version, and the names of attached files."""
    text = "\n".join(filter(None, _texts(thread.timeline.forward(), thread.forks.values())))
    # A link's address moves to the end, so that its text joins the words around it.
    return normalized("\n".join([_LINK_TARGET.sub("", text), *_LINK_TARGET.findall(text)]))


def search_terms(query: str) -> set[str]:
    return set(normalized(query).split())


def normalized(text: str) -> str:
    """Without inline Markdown marks: Chinese has no spaces, so a mark can fall inside a term."""
    for mark in "*_~`[]\\":
        text = text.replace(mark, "")
    return text.casefold()


def _texts(items: Iterable[Item], forks: Iterable[Fork]) -> Iterator[str]:
    for item in items:
        yield words_of(item)
        if isinstance(item, Entry) and isinstance(parts := item.fields.get("content"), list):
            yield from (name_of(part) for part in parts if part["type"] != "text")
    for fork in forks:
        for branch in fork.earlier + fork.later:
            yield from _texts(branch.items, branch.forks.values())
