"""A conversation as a file: JSON that can be imported again, or Markdown for people."""

import json
import re
from itertools import accumulate

from booth.chat.events.on_run import conclude
from booth.chat.plain_text import MAX_TITLE, title_of
from booth.chat.problems import Problem
from booth.chat.thread import Thread
from booth.storage import archive
from booth.storage.archive import Unreadable
from booth.storage.markdown_export import markdown_of
from booth.wire.decode import MAX_NESTING
from booth.wire.jsontext import dump_json

EXPORTED_MID_RUN = Problem(
    "The answer is incomplete: it was exported while the agent was still working.",
    "What had arrived is kept. Retry asks the agent again.",
)
MAX_IMPORT = 200 * 2**20  # bytes

_MAX_DEPTH = MAX_NESTING + 16  # what an agent may send, inside the format's own levels
_ESCAPE = re.compile(r"\\.", flags=re.DOTALL)
_NOT_BRACKETS = re.compile(r'"[^"]*"|[^\[\]{}"]+')


def to_json(thread: Thread, title: str) -> str:
    return dump_json({**archive.write_thread(at_rest(thread)), "title": title})


def from_json(text: str) -> tuple[Thread, str]:
    """The thread and its title. Raises Unreadable."""
    if len(text) > MAX_IMPORT:
        raise Unreadable(f"it is larger than the limit of {MAX_IMPORT // 2**20} MB")
    brackets = _NOT_BRACKETS.sub("", _ESCAPE.sub("", text))
    if max(accumulate(1 if each in "[{" else -1 for each in brackets), default=0) > _MAX_DEPTH:
        raise Unreadable(f"it nests deeper than {_MAX_DEPTH} levels")
    try:
        written = json.loads(text.removeprefix("\ufeff"))
    except ValueError as error:
        raise Unreadable(f"it is not JSON ({error})") from None
    thread = archive.read_thread(written, imported=True)
    return thread, written.get("title", "")[:MAX_TITLE] or title_of(thread)


def to_markdown(thread: Thread, title: str) -> str:
    return markdown_of(at_rest(thread), title)


def at_rest(thread: Thread) -> Thread:
    if thread.executing or (thread.run and thread.run.phase != "ended"):
        thread = conclude(thread, "truncated", EXPORTED_MID_RUN)
    return thread._replace(run=None)
