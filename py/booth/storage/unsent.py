"""Takes back answers that no server has had, before a thread may meet another agent."""

from collections.abc import Mapping

from rpds import HashTrieMap

from booth.chat.thread import Branch, Fork, Question, Thread


def without_unsent_answers(thread: Thread) -> Thread:
    """In every version, questions that were waiting for the others' answers are open again."""
    return thread._replace(
        questions=_reopened(thread.questions),
        forks=HashTrieMap(_forks(thread.forks)),
        undelivered={},
        unconfirmed=(),
        unheard=False,
    )


def _reopened(questions: tuple[Question, ...]) -> tuple[Question, ...]:
    return tuple(each._replace(decision="", payload=None) for each in questions)


def _forks(forks: Mapping[str, Fork]) -> dict[str, Fork]:
    return {key: Fork(*(tuple(map(_branch, side)) for side in fork)) for key, fork in forks.items()}


def _branch(branch: Branch) -> Branch:
    return branch._replace(questions=_reopened(branch.questions), forks=_forks(branch.forks))
