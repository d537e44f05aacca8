"""What the person did that the store lacks, to do again if another device wrote first."""

from booth.chat import actions
from booth.chat.actions import Action
from booth.chat.thread import Thread

# A gateway gives these again to any page that joins the run.
FROM_GATEWAY = actions.Connected | actions.Received | actions.LinkChanged | actions.Restored
_DELIBERATE = (
    actions.Sent
    | actions.Edited
    | actions.Retried
    | actions.Answered
    | actions.Withdrawn
    | actions.BranchChosen
    | actions.StateEdited
)


class Unsaved:
    def __init__(self) -> None:
        self._done: list[tuple[Action, Thread]] = []  # each with the thread that it met
        self.has_failed = False  # a write or a read, so more may be unsaved than this lists

    def __len__(self) -> int:
        return len(self._done)

    def add(self, action: Action, before: Thread) -> None:
        if not (isinstance(action, FROM_GATEWAY) and before.run and before.run.resumable):
            self._done.append((action, before))

    def drop_first(self, count: int) -> None:
        """They have been saved."""
        del self._done[:count]
        self.has_failed = False

    @property
    def has_deliberate(self) -> bool:
        return any(isinstance(action, _DELIBERATE) for action, _ in self._done)

    @property
    def can_be_redone(self) -> bool:
        """Not the result of a page tool or a direct run: only this page has that."""
        only_here = actions.ToolReturned | actions.Received
        return not self.has_failed and not any(isinstance(a, only_here) for a, _ in self._done)

    def take_for(self, thread: Thread) -> tuple[list[Action], bool]:
        """The actions that mean the same in this newer thread, and whether any had to go."""
        kept: list[Action] = []
        has_dropped = False
        for action, before in self._done:
            if isinstance(action, _DELIBERATE) and _means_the_same(action, before, thread):
                kept.append(action)
            elif isinstance(action, _DELIBERATE):
                has_dropped = True
            elif isinstance(action, actions.Stopped) and kept:  # else the gateway was told
                kept.append(action)
        self._done = []
        return kept, has_dropped


def _means_the_same(action: Action, before: Thread, now: Thread) -> bool:
    if isinstance(action, actions.Answered):
        # An id may be used again, and a yes must not pass to another question.
        asked = [each for each in before.questions if each.interrupt["id"] == action.question_id]
        return now.turn == before.turn and all(
            each in now.questions
            and _arguments(now, each.call_id) == _arguments(before, each.call_id)
            for each in asked
        )
    if isinstance(action, actions.Retried):
        return now.turn == before.turn and not now.busy
    if isinstance(action, actions.StateEdited):
        return bool(now.state == before.state) and not now.streaming
    return True


def _arguments(thread: Thread, call_id: str) -> tuple[str, str] | None:
    call = thread.call(call_id)
    return call and (call.name, str(call.arguments))
