"""Where conversations are kept: the interface, and the values that cross it."""

import json
from collections.abc import Awaitable, Set
from typing import NamedTuple, Protocol

from booth.chat.problems import Problem
from booth.chat.thread import Thread
from booth.storage.archive import Unreadable
from booth.storage.archive_format import FORMAT

# Values of `Summary.deleted` once the contents are gone. The id stays, or a desk would list it.
ERASED_HERE = -1  # the agent's server may still hold its session
ERASED = -2


class StorageFailed(Exception):
    """`reason` is the store's name for it, such as QuotaExceededError."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class Conflict(StorageFailed):
    """Another writer has added records that this one has not read."""


class Erased(Conflict):
    """Another device has deleted the conversation."""


class ServerFailed(StorageFailed):
    """A server that keeps the conversations has refused, or is out of reach."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.fill(problem.message))
        self.problem = problem


class RecordsMissing(StorageFailed):
    """The earlier records are gone, as when the person clears the site's data."""


class Summary(NamedTuple):
    id: str
    line: str  # chat, or the desk's service line
    title: str
    updated: float
    status: str = "idle"  # or running, or waiting
    session: str = ""  # a desk's name for it
    deleted: float = 0  # when; later, ERASED_HERE or ERASED
    agent: str = ""  # the URL of the agent that it is with
    agent_id: str = ""

    @staticmethod
    def parse(text: str) -> Summary:
        """Raises ValueError or TypeError."""
        summary = Summary(**json.loads(text))
        if not isinstance(summary.title, str) or not isinstance(summary.updated, int | float):
            raise TypeError("a thread's summary is damaged")
        return summary


def status_of(thread: Thread) -> str:
    is_going = thread.executing or (thread.run and thread.run.phase != "ended")
    return "running" if is_going else "waiting" if thread.questions else "idle"


class Record(NamedTuple):
    """One step of a thread's history. It builds on record `base`, and replaces those between."""

    number: int
    kind: str  # checkpoint, changes or actions
    base: int  # 0 is the empty thread
    body: str  # JSON
    format: int = FORMAT

    def __str__(self) -> str:
        return f"{self.number} {self.format} {self.kind} {self.base} {self.body}"

    @staticmethod
    def parse(text: str) -> Record:
        """Raises Unreadable."""
        try:
            number, version, kind, body = text.split(" ", 3)
            if int(version) == 1:
                base = 0 if kind == "checkpoint" else int(number) - 1
                return Record(int(number), kind, base, body, 1)
            if int(version) == FORMAT:
                written, body = body.split(" ", 1)
                return Record(int(number), kind, int(written), body)
        except ValueError:
            raise Unreadable("it is damaged") from None
        raise Unreadable(f"a newer Booth wrote it, in format {version}")


class RecordStore(Protocol):
    """What a journal needs. Each method raises StorageFailed."""

    async def read(self, thread_id: str, after: int = 0) -> list[Record]:
        """Those numbered above `after`, in order. Also raises Unreadable."""

    def append(self, summary: Summary, record: Record, words: str) -> Awaitable[None]:
        """Stores all three or none, in the order of the calls. Not a coroutine, so that the write
        has begun on return, even in a page that is closing.

        Raises Conflict if there is a record with this number or a higher one, and RecordsMissing
        if the one before is absent and this is no checkpoint; its number is then used up. After a
        success, the store drops the records that this one replaces, with their words.
        """


class ThreadStore(RecordStore, Protocol):
    """One owner's conversations."""

    async def summaries(self) -> list[Summary]:
        """Deleted ones too."""

    async def summary(self, thread_id: str) -> Summary | None: ...

    async def put_summary(self, summary: Summary) -> None: ...

    async def search(self, terms: Set[str]) -> dict[str, set[str]]:
        """For each thread, the terms that occur in its words."""

    async def erase(self, thread_id: str) -> None:
        """All but the summary."""
