"""A document's versions, which the thread already holds: it keeps the state at each turn."""

from collections.abc import Iterator
from typing import NamedTuple

from booth.canvas.document import Document, document_in
from booth.chat.items import Ending
from booth.chat.thread import Thread
from booth.wire.tolerance import Json


class Version(NamedTuple):
    document: Document
    is_by_person: bool


def versions_of(thread: Thread, key: str) -> list[Version]:
    """Oldest first, along the branch that is shown."""
    versions: list[Version] = []
    for state, is_by_person in _states(thread):
        document = document_in(state, key)
        if document and document.text != (versions[-1].document.text if versions else ""):
            versions.append(Version(document, is_by_person))
    return versions


def _states(thread: Thread) -> Iterator[tuple[Json, bool]]:
    """A state is kept at an ending only if it was edited next, so what follows is that edit."""
    was_edited = False
    for item in thread.timeline.forward():
        if item.key in thread.states:
            yield thread.states[item.key], was_edited and not isinstance(item, Ending)
        if item.key in thread.states or isinstance(item, Ending):
            was_edited = isinstance(item, Ending) and item.key in thread.states
    yield thread.state, was_edited and not thread.streaming
