"""What changed between two states of a thread at rest. Applying it needs no reducer.

A change holds a partial thread in the checkpoint's format: the new and changed items, the new
versions, and the small fields. Its other keys say where those go.
"""

from collections.abc import Iterable
from itertools import dropwhile

from rpds import HashTrieMap

from booth.chat import history
from booth.chat.patch import Patcher, diff
from booth.chat.thread import Fork, Thread
from booth.chat.timeline import EDGE, Timeline
from booth.storage import archive
from booth.wire.tolerance import Json, JsonObject


def write_changes(old: Thread, new: Thread) -> tuple[JsonObject, Thread]:
    """The change, and the partial thread in it."""
    before, items = old.timeline, [*new.timeline.forward()]
    preceding = new.timeline.preceding
    moved = dropwhile(lambda item: before.preceding.get(item.key) == preceding[item.key], items)
    tail = [item.key for item in moved]
    ending = new.ending and new.ending.key  # the format finds it among the items
    changed = [i for i in items if i is not before.items.get(i.key) or i.key == ending]
    forks, versions = _write_forks(old, new)
    partial = new._replace(
        timeline=Timeline.of(changed), state={}, states=HashTrieMap(), forks=HashTrieMap(versions)
    )
    turn_states = {
        key: [*diff(old.state, state)]
        for key, state in new.states.items()
        if key not in old.states or old.states[key] is not state
    }
    change = {
        "thread": archive.write_thread(partial),
        "after": preceding[tail[0] if tail else EDGE],  # the last item that keeps its place
        "tail": tail,  # the keys of all that follow it
        "state": [*diff(old.state, new.state)],
        "turn_states": turn_states | dict.fromkeys(set(old.states) - set(new.states)),
        "forks": forks | dict.fromkeys(set(old.forks) - set(new.forks)),
    }
    return change, partial


def _write_forks(old: Thread, new: Thread) -> tuple[JsonObject, dict[str, Fork]]:
    """Each version in a changed fork is [key, position] in an old fork, or None if it is new."""
    known = {
        id(branch): [key, position]
        for key, fork in old.forks.items()
        for position, branch in enumerate(fork.earlier + fork.later)
    }
    changed = {key: fork for key, fork in new.forks.items() if old.forks.get(key) is not fork}
    places = {
        key: [[known.get(id(branch)) for branch in side] for side in fork]
        for key, fork in changed.items()
    }
    versions = {
        key: Fork(tuple(each for each in fork.earlier + fork.later if id(each) not in known))
        for key, fork in changed.items()
    }
    return places, versions


def apply_changes(thread: Thread, changes: Iterable[JsonObject]) -> Thread:
    for change in changes:
        thread = _apply(thread, change)
    return history.rebuild(thread, [*thread.timeline.forward()])


def _apply(old: Thread, change: JsonObject) -> Thread:
    partial = archive.read_thread(change["thread"])
    timeline, changed = old.timeline, partial.timeline.items
    for item in old.timeline.forward(change["after"]):
        timeline = timeline.without(item.key)
    for key in change["tail"]:
        timeline = timeline.put(changed.get(key) or old.timeline.items[key])
    for item in changed.values():
        timeline = timeline.put(item)
    states, forks = old.states, old.forks
    for key, patch in change["turn_states"].items():
        states = states.remove(key) if patch is None else states.insert(key, _patched(old, patch))
    for key, sides in change["forks"].items():
        if sides is None:
            forks = forks.remove(key)
        else:
            forks = forks.insert(key, _read_fork(old, sides, partial.forks[key]))
    state = _patched(old, change["state"])
    return partial._replace(timeline=timeline, state=state, states=states, forks=forks)


def _read_fork(old: Thread, sides: list[Json], versions: Fork) -> Fork:
    new = iter(versions.earlier)
    earlier, later = (
        [sum(old.forks[at[0]], ())[at[1]] if at else next(new) for at in side] for side in sides
    )
    return Fork(tuple(earlier), tuple(later))


def _patched(thread: Thread, patch: list[JsonObject]) -> Json:
    patcher = Patcher(thread.state)
    patcher.apply(patch)
    return patcher.document
