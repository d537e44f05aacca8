"""A conversation as a file: JSON that can be imported again, or Markdown for people."""

import json
import re
from collections.abc import Iterator
from itertools import accumulate

from booth.chat.actions import Stopped
from booth.chat.items import Ending, Entry, Item
from booth.chat.plain_text import MAX_TITLE, name_of, title_of
from booth.chat.reducer import update
from booth.chat.thread import Thread
from booth.storage import archive
from booth.storage.archive import Unreadable
from booth.wire.decode import MAX_NESTING
from booth.wire.jsontext import dump_json
from booth.wire.messages import Part

MAX_IMPORT = 200 * 2**20  # bytes

_MAX_DEPTH = MAX_NESTING + 16  # what an agent may send, inside the format's own levels
_ESCAPE = re.compile(r"\\.", flags=re.DOTALL)
_NOT_BRACKETS = re.compile(r'"[^"]*"|[^\[\]{}"]+')


def to_json(thread: Thread, title: str) -> str:
    at_rest = update(thread, Stopped()).thread
    return dump_json({**archive.write_thread(at_rest), "title": title})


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
    blocks = (block for item in thread.timeline.forward() for block in _blocks(item))
    return "\n\n".join([f"# {' '.join(title.split())}", *blocks]) + "\n"


def _blocks(item: Item) -> Iterator[str]:
    if isinstance(item, Ending) and item.outcome not in ("success", "interrupt"):
        said = item.problem.fill(item.problem.message) if item.problem else "Stopped."
        yield f"> {' '.join(said.split())}"
    if not isinstance(item, Entry) or item.role == "tool":
        return
    if item.role == "activity":
        yield "**Activity**"
        yield _fenced(f"{item.fields['activityType']}\n{dump_json(item.fields['content'])}")
    elif words := _plain(item.fields.get("content", "") if item.text is None else str(item.text)):
        yield f"## {item.role.capitalize()}"
        yield words
    for call in item.calls:
        yield f"**Tool call** ({call.status})"
        yield _fenced(f"{call.name}\n{call.arguments}")
        if call.result is not None:
            yield _fenced(_plain(call.result))


def _plain(content: str | list[Part]) -> str:
    if isinstance(content, str):
        return content
    return "\n\n".join(
        part["text"] if part["type"] == "text" else f"[{name_of(part)}]" for part in content
    )


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"
