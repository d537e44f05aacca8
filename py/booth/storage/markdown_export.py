"""The branch on screen as a Markdown file. Only the agent's own prose is markup in it."""

import re
from collections.abc import Iterator

from booth.chat.items import Ending, Entry, Item
from booth.chat.plain_text import name_of
from booth.chat.thread import Thread
from booth.storage.sources import cited_by
from booth.wire.jsontext import dump_json
from booth.wire.messages import Part

_MARKS = re.compile(r"[\\`*_\[\]<>&#|~$]|^[-+=]|(?<=\d)[.)](?= |$)")
_LINE_END = re.compile(r"\r\n|\r|\n")
_OPENING_FENCE = re.compile(r"( *(?:`{3,}(?!.*`)|~{3,}))")
_MAY_OPEN_BLOCK = re.compile(r"```|~~~|^\s*<")


def markdown_of(thread: Thread, title: str) -> str:
    blocks = [block for item in thread.timeline.forward() for block in _blocks(item, thread)]
    if thread.questions:
        blocks.append("> The agent is waiting for an answer.")
    return "\n\n".join([f"# {_escaped(title)}", *blocks]) + "\n"


def _blocks(item: Item, thread: Thread) -> Iterator[str]:
    if isinstance(item, Ending) and item.outcome not in ("success", "interrupt"):
        said = item.problem.fill(item.problem.message) if item.problem else "Stopped."
        yield f"> {_escaped(said)}"
    if not isinstance(item, Entry) or item.role == "tool":
        return
    if item.role == "activity":
        yield "**Activity**"
        yield _fenced(f"{item.fields['activityType']}\n{dump_json(item.fields['content'])}")
    elif words := _plain(item.fields.get("content", "") if item.text is None else str(item.text)):
        yield f"## {item.role.capitalize()}"
        if item.role in ("assistant", "reasoning"):
            yield _contained(words)
            if cited := cited_by(item, thread):
                yield _fenced("\n".join(cited))
        else:
            yield _fenced(words) if _LINE_END.search(words) else _escaped(words)
    for call in item.calls:
        yield f"**Tool call** ({'may have run' if call.status == 'unknown' else call.status})"
        yield _fenced(f"{call.name}\n{call.arguments}")
        if call.result is not None:
            yield _fenced(_plain(call.result))


def _plain(content: str | list[Part]) -> str:
    if isinstance(content, str):
        return content
    return "\n\n".join(
        part["text"] if part["type"] == "text" else f"[{name_of(part)}]" for part in content
    )


def _escaped(text: str) -> str:
    return _MARKS.sub(r"\\\g<0>", " ".join(text.split()))


def _fenced(text: str) -> str:
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}\n{text}\n{fence}"


def _contained(markdown: str) -> str:
    """An open fence or HTML block would swallow the next fence, and turn its text into markup.

    A block quote ends whatever is open inside it, so doubtful prose goes into one.
    """
    lines = _LINE_END.split(markdown)
    return markdown if _closes_its_blocks(lines) else "\n".join(f"> {line}" for line in lines)


def _closes_its_blocks(lines: list[str]) -> bool:
    fence = ""  # the open one, with its indent
    for line in lines:
        if not fence:
            if opening := _OPENING_FENCE.match(line):
                fence = opening[1]
            elif _MAY_OPEN_BLOCK.search(line):
                return False
        elif line.rstrip(" ") == fence:
            fence = ""
        elif fence.lstrip() in line or (line and not line.startswith(fence.rstrip("`~"))):
            return False  # where this fence ends depends on the lists around it
    return not fence
