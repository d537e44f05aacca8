"""What a page and the server's history exchange."""

import re
from itertools import dropwhile, takewhile
from typing import Annotated

from pydantic import Field, StringConstraints
from typing_extensions import TypedDict

from booth.chat.items import Ending, Entry
from booth.chat.thread import Thread
from booth.storage.store import Summary

CONFLICT, ERASED_ELSEWHERE, RECORDS_MISSING = 412, 410, 424  # HTTP statuses
MAX_COMMENT = 4000

# In JSON text. A string's own quotes are escaped, so these match only a field named `value`.
FILE_CONTENT = re.compile(r'"value":"([A-Za-z0-9+/=]{1024,}+)"')
FILE_REFERENCE = re.compile(r'"value":"booth-file:([0-9a-f-]{36})"')

type Name = Annotated[str, StringConstraints(max_length=300)]
type FileId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f-]{36}$")]
type Base64 = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9+/=]*$")]


class Write(TypedDict):
    """Stored whole or not at all."""

    summary: Summary
    records: Annotated[list[str], Field(min_length=1)]  # several only for a new conversation
    words: str
    files: dict[FileId, Base64]  # those that the records are the first to refer to
    run: Name  # the id of the run in flight, if there is one
    answers: list[Name]  # the messages that the last finished run wrote


def value_field(value: str) -> str:
    return f'"value":"{value}"'


def file_reference(file_id: str) -> str:
    return value_field(f"booth-file:{file_id}")


def write_of(summary: Summary, records: list[str], words: str, thread: Thread | None) -> Write:
    return {
        "summary": summary,
        "records": records,
        "words": words,
        "files": {},
        "run": thread.run.id if thread and thread.run else "",
        "answers": _last_answers(thread) if thread else [],
    }


def _last_answers(thread: Thread) -> list[str]:
    items = dropwhile(lambda item: not isinstance(item, Ending), thread.timeline.backward())
    next(items, None)
    run = takewhile(lambda item: not isinstance(item, Ending), items)
    keys = (item.key for item in run if isinstance(item, Entry) and item.role == "assistant")
    return [key for key in keys if len(key) <= 300]
