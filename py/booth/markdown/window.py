"""The text that is not frozen yet, behind a few context lines that reopen the blocks it is in.

The parser only ever sees this window. In an item of a quoted list, it might start:

    > #
    > 1. #
    >    the item's next paragraph

The empty headings stand for all that is frozen, and are dropped after parsing.
"""

import re

from markdown_it.token import Token

from booth.markdown.builder import CODE, Builder
from booth.markdown.container import Container
from booth.markdown.syntax import repair
from booth.markdown.syntax.blocks import CONTINUED, LONG_TEXT, SPACE, children, parse_blocks
from booth.markdown.syntax.tables import columns
from booth.markup import Node

_LISTS = ("bullet_list_open", "ordered_list_open")
_CONTAINERS = ("root", "blockquote_open", "list_item_open", *_LISTS)
# A line that has got past its markers, and is not a fence or math, which its end could undo.
_TEXT_LINE = re.compile(r"(?:[-\s>*+_=|:#]|\d{1,9}[.)])*+(?!```|\$\$|\\\[|\\begin)\S")


class Window:
    def __init__(self, builder: Builder, root: Container) -> None:
        self.source = ""
        self._builder = builder
        self._root = root
        self._path: list[Token] = []  # the blocks that the context lines reopen, outermost first
        self._rest = self._parse("")[0]  # what the last parse did not freeze
        self._tail: Token | None = None
        self._shows_last_line = False

    def advance(self, text: str) -> None:
        """Takes more text, and freezes all that no later text can change."""
        source = self.source = self.source + text
        if self._extend_line(text):
            return
        *lines, last = source.split("\n")
        complete = len(lines)
        # A line with a bar may become a table's head, when the next one is known.
        decided = complete - bool(lines and "|" in lines[-1] and CONTINUED not in lines[-1])
        if CONTINUED in last or (len(last) > LONG_TEXT and _TEXT_LINE.match(last)):
            decided = complete + 1
        elif len(last) <= LONG_TEXT and repair.should_hide(
            last, not lines and not self._root.nodes
        ):
            source, last = source[: len(source) - len(last)], ""
        self._shows_last_line = bool(last)
        if last:
            lines.append(last)
        self._rest, undecided = self._parse(source)
        tail = self._rest
        while tail.children:
            tail = tail.children[-1]
        self._tail = tail if tail.require_map()[1] >= len(lines) else None
        self._freeze(lines, complete, decided if undecided is None else min(decided, undecided))
        if tail.type != "code_block" and not self._tail:
            self._drop_blank_lines()

    def _extend_line(self, text: str) -> bool:
        """Most deltas only lengthen a paragraph's last line, and need no parse of the blocks."""
        tail, source = self._tail, self.source
        if not (tail and tail.type == "paragraph" and self._shows_last_line) or "\n" in text:
            return False
        if len(source) > LONG_TEXT or CONTINUED in source or "]:" in source:
            return False
        # A line that starts with a letter stays text, unless it ends a link definition.
        if not tail.content.rpartition("\n")[2].lstrip("*_")[:1].isalpha():
            return False
        shown = len(source.removesuffix(text).rstrip(" \t"))
        tail.content += source[shown:].rstrip(" \t")
        return True

    def close(self, text: str) -> None:
        self._builder.add(self._parse(self.source + text)[0], self._root)
        self.source, self._path = "", []
        self._rest = self._parse("")[0]

    def draw(self) -> tuple[Node, ...]:
        """All that is frozen, with a draft of the rest. The draft is removed afterwards."""
        builder, outline = self._builder, self._builder.outline
        containers: list[Container] = [
            self._root,
            *(token.meta["container"] for token in self._path),
        ]
        marks = [(each, len(each.nodes), len(each.details), each.pending) for each in containers]
        builder.is_draft, builder.tail = True, None
        builder.inline.references.uses.clear()
        builder.add(self._copy(self._rest), self._root)
        builder.is_draft, builder.outline = False, outline
        nodes = self._root.children()
        for container, count, details, pending in marks:
            del container.nodes[count:], container.details[details:]
            container.pending = pending
        return nodes

    def _copy(self, token: Token) -> Token:
        """Building changes tokens, and the same rest may be drafted again."""
        copy = Token(token.type, token.tag, 0, token.attrs, meta=token.meta.copy())
        copy.content, copy.markup, copy.info = token.content, token.markup, token.info
        copy.children = [self._copy(child) for child in token.children or ()]
        if token is self._tail:
            self._builder.tail = copy
        return copy

    def _parse(self, source: str) -> tuple[Token, int | None]:
        root, undecided = parse_blocks(source)
        root.meta["container"] = self._root
        token = root
        for earlier in self._path:
            token = children(token)[0]
            token.meta["container"] = earlier.meta["container"]
            if token.type not in _CONTAINERS:
                token.content = token.content.partition(CONTINUED)[2]
            elif token.type not in _LISTS or earlier is self._path[-1]:
                del children(token)[0]
        return root, undecided

    def _freeze(self, lines: list[str], complete: int, decided: int) -> None:
        """A block is finished once a later one starts on a line whose meaning cannot change."""
        path: list[Token] = []
        token = self._rest
        cut: tuple[int, int] | None = None  # an offset in the source, and the path's length there
        while token.type in _CONTAINERS:
            blocks = children(token)
            started = sum(block.require_map()[0] < decided for block in blocks)
            if not started:
                break
            if started > 1:
                container = self._open(path)
                for block in blocks[: started - 1]:
                    self._builder.add(block, container)
                del blocks[: started - 1]
                cut = _offset(lines, blocks[0].require_map()[0]), len(path)
            token = blocks[0]
            path.append(token)
        else:
            offset = (
                self._freeze_rows(path, lines, min(complete, decided))
                if token.type == "table"
                else self._freeze_text(path, lines, decided)
            )
            if offset:
                cut = offset, len(path)
        if cut:
            self._path = path[: cut[1]]
            self.source = _context_lines(self._path) + self.source[cut[0] :]

    def _drop_blank_lines(self) -> None:
        """A stuck model may write endless blank lines. More than two change nothing."""
        text = self.source.rstrip(SPACE)
        blanks = self.source[len(text) :].split("\n")
        del blanks[3:-1]
        self.source = text + "\n".join(blanks)

    def _open(self, path: list[Token]) -> Container:
        container = self._root
        for token in path:
            container = self._builder.open(token, container)
        return container

    def _freeze_rows(self, path: list[Token], lines: list[str], decided: int) -> int | None:
        table = path[-1]
        start, end = table.require_map()
        end, rows = min(end, decided), table.meta["rows"]
        if (count := end - start - 2) < 1:
            return None
        self._builder.add_rows(table, self._open(path), rows[:count])
        del rows[:count]
        return _offset(lines, end)

    def _freeze_text(self, path: list[Token], lines: list[str], decided: int) -> int | None:
        token = path[-1]
        is_code = token.type in CODE
        if not is_code and (token.type != "paragraph" or not _is_long(token, token.content)):
            return None
        start = token.require_map()[0] + (token.type == "fence")
        if decided <= start or not token.content:
            return None
        taken = token.content.removesuffix("\n").split("\n")[: decided - start]
        text, last = "\n".join(taken), start + len(taken) - 1
        line = lines[last]
        if not is_code:
            text, line = text.rstrip(SPACE), line.rstrip(SPACE)
            if not _is_long(token, text):
                return None
        rest = len(token.content) - len(text)
        container = self._open(path)  # which may take a task's checkbox off the content
        split = len(token.content) - rest
        self._builder.extend(container, token.content[:split])
        token.content = token.content[split:]
        return _offset(lines, last) + len(line)


def _is_long(paragraph: Token, text: str) -> bool:
    return len(text) > LONG_TEXT or "container" in paragraph.meta


def _offset(lines: list[str], line: int) -> int:
    return sum(map(len, lines[:line])) + line


def _item_marker(sign: str, width: int) -> str:
    """A marker that puts the item's content at this column."""
    if sign in ".)":
        sign = "1" * max(1, width - 8) + sign
    return (sign + " " * min(4, width - len(sign))).rjust(width)


def _context_lines(path: list[Token]) -> str:
    text = margin = ""
    for token in path:
        kind = token.type
        if kind == "blockquote_open":
            margin += "> "
            text += f"{margin}#\n"
        elif kind == "list_item_open":
            text += f"{margin}{_item_marker(token.markup, token.meta['indent'])}#\n"
            margin += " " * token.meta["indent"]
        elif kind in _LISTS:
            if token is path[-1]:  # an item too wide for the next one to fall inside it
                text += f"{margin}{_item_marker(token.markup, 5)}#\n"
        elif kind == "table":
            head = "|" * (len(columns(token.markup)) + 1)
            text += f"{margin}{head}\n{margin}{token.markup}\n"
        elif kind == "fence":
            margin += " " * token.meta["indent"]
            text += f"{margin}{token.markup}\n{margin}{CONTINUED}"
        else:
            text += f"{margin}{'    ' if kind == 'code_block' else ''}{CONTINUED}"
    return text
