"""What the person has typed, until the shared state has it."""

from typing import NamedTuple

from booth.canvas.changes import merge
from booth.canvas.document import text_in
from booth.chat.thread import Thread


class Draft(NamedTuple):
    key: str
    base: str  # the state's text that the person started from
    text: str
    sent: str | None = None  # given to the thread, which may be another tab's, and not seen yet


class Saving(NamedTuple):
    draft: Draft | None  # None once the state has all of it
    text: str | None = None  # to be put into the state
    conflicts: int = 0


def is_agents_turn(thread: Thread) -> bool:
    """Also while it waits for an approval: the call would overwrite an edit made meanwhile."""
    may_go_on = any(each.is_accepted or not each.decision for each in thread.questions)
    return thread.busy or thread.due or may_go_on


def typed(draft: Draft | None, key: str, before: str, after: str) -> Draft:
    """The editor went from `before` to `after`. It may not show the latest merge yet."""
    if not draft:
        return Draft(key, before, after)
    return draft._replace(text=merge(before, after, draft.text).text)


def _has_arrived(draft: Draft, thread: Thread) -> bool:
    """A message, Regenerate or a switch of branches may have followed it at once."""
    aside = (each.state for fork in thread.forks.values() for each in (*fork.earlier, *fork.later))
    states = thread.state, thread.states.get(thread.turn), *aside
    return draft.sent is not None and any(draft.sent == text_in(s, draft.key) for s in states)


def save(draft: Draft, thread: Thread) -> Saving:
    current = text_in(thread.state, draft.key)
    if _has_arrived(draft, thread):
        draft = draft._replace(base=draft.sent or "", sent=None)
    if draft.text == draft.base:
        return Saving(None)
    if is_agents_turn(thread):
        return Saving(draft)
    text, conflicts = merge(draft.base, draft.text, current)
    if text == current:
        return Saving(None)
    return Saving(Draft(draft.key, current, text, sent=text), text, conflicts)
