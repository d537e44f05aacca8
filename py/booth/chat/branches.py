"""Other versions of a conversation. Making or choosing one overwrites nothing."""

from rpds import HashTrieMap

from booth.chat import history
from booth.chat.backends.registry import backend_of
from booth.chat.items import Ending, Entry
from booth.chat.thread import Branch, Fork, Thread
from booth.wire.messages import Message


def can_restart(thread: Thread, key: str) -> bool:
    """Whether the model would see the branch that Edit or Regenerate makes at this user message."""
    return backend_of(thread).reads_history or _is_first(thread, key)


def _is_first(thread: Thread, key: str) -> bool:
    users = (i.key for i in thread.timeline.forward() if isinstance(i, Entry) and i.role == "user")
    return next(users, "") == key


def with_own_server_thread(thread: Thread, fresh_id: str) -> Thread:
    """Before a user message is sent: leaves a server thread that may hold something else."""
    can_move = backend_of(thread).keeps_threads and can_restart(thread, thread.turn)
    if thread.diverged and can_move and not thread.format_1:
        return thread._replace(server_thread=fresh_id, diverged=False)
    return thread


def with_edit_before_turn(thread: Thread) -> Thread:
    """The state was edited after a run that did nothing, so a retry should start from that edit."""
    timeline, states, turn = thread.timeline, thread.states, thread.turn
    last, found = timeline.last, states.get(turn)
    if not isinstance(last, Ending) or timeline.preceding[last.key] != turn:
        return thread
    if last.key not in states or states[last.key] != found:
        return thread
    earlier = next(timeline.backward(turn), None)
    if isinstance(earlier, Ending) and earlier.key not in states:
        states = states.insert(earlier.key, found)
    return thread._replace(states=states.remove(last.key).insert(turn, thread.state))


def restart(thread: Thread, key: str, message: Message) -> Thread:
    """Sets aside all from the user message at `key`, and goes on from `message` instead."""
    fork = thread.forks.get(key, Fork())
    rest, branch = _cut(thread, key)
    if not backend_of(thread).keeps_threads:  # the new branch will run on the same server thread
        branch = branch._replace(diverged=True)
    rest = rest._replace(state=thread.states.get(key, thread.state), diverged=True)
    rest = history.add_user_message(rest, message)
    user, *answer = branch.items
    unchanged = isinstance(user, Entry) and history.to_message(user) == message
    # An ending has a state if the person went on to edit it.
    has_more = any(not isinstance(item, Ending) or item.key in thread.states for item in answer)
    worth_keeping = not unchanged or has_more
    earlier = (*fork.earlier, *([branch] if worth_keeping else []), *fork.later)
    return rest._replace(forks=rest.forks.insert(rest.turn, Fork(earlier))) if earlier else rest


def choose(thread: Thread, key: str, step: int) -> Thread:
    fork = thread.forks.get(key, Fork())
    if not (fork.earlier if step < 0 else fork.later) or key not in thread.timeline.items:
        return thread
    rest, current = _cut(thread, key)
    versions = (*fork.earlier, current, *fork.later)
    position = len(fork.earlier) + (-1 if step < 0 else 1)
    chosen = versions[position]
    around = Fork(versions[:position], versions[position + 1 :])
    # A later snapshot may have brought one of its messages into the part that stays.
    items = [item for item in chosen.items if item.key not in rest.timeline.items]
    return history.rebuild(rest, [*rest.timeline.forward(), *items])._replace(
        state=chosen.state,
        questions=chosen.questions,
        server_thread=chosen.server_thread,
        diverged=chosen.diverged,
        ending=_last_ending(chosen),
        forks=rest.forks.update(chosen.forks, {chosen.items[0].key: around}),
    )


def _last_ending(branch: Branch) -> Ending | None:
    return next((item for item in reversed(branch.items) if isinstance(item, Ending)), None)


def _cut(thread: Thread, key: str) -> tuple[Thread, Branch]:
    timeline, forks = thread.timeline, dict(thread.forks.discard(key))
    tail = (timeline.items[key], *timeline.forward(key))
    inner = {item.key: forks.pop(item.key) for item in tail if item.key in forks}
    rest = history.rebuild(thread, list(timeline.backward(key))[::-1])._replace(
        forks=HashTrieMap(forks), questions=(), ending=None
    )
    rest = rest._replace(undelivered={}, unconfirmed=(), unheard=False, due=False)
    place = thread.server_thread, thread.diverged
    return rest, Branch(tail, thread.state, thread.questions, inner, *place)
