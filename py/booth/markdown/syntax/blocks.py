"""The block grammar: markdown-it's rules, picked by a line's first character, and our own."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import ParserBlock
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from booth.markdown import links
from booth.markdown.syntax import formulas, tables

# A longer paragraph is never a heading, and a longer line never a table's head or a tag. So the
# start of either can be frozen before its end has arrived.
LONG_TEXT = 2000
MAX_DEPTH = 32  # a quote counts one, a list two; deeper markers stay text
CONTINUED = "\0"  # stands for the frozen start of a line; the input's own NULs are replaced
SPACE = " \t\n"

Rule = Callable[[StateBlock, int, int, bool], bool]

_UNDERLINE = re.compile(r"(?:-+|=+)[ \t]*")
FOOTNOTE = re.compile(r"\[\^([^\s\[\]]{1,50})\](:)?")
_DETAILS = re.compile(
    r"(?P<open><details(?: open)?>)?[ \t]*(?:<summary>(?P<summary>.*?)</summary>(?P<body>.*?))?"
    r"(?P<close></details>)?[ \t]*"
)
_MAY_BE_DEFINITION = re.compile(
    r"""\[(?:\\.|[^\[\]\\]){0,999}+\]:[ \t]*(?:<|\S*+[ \t]*(?:["'(]|$))""", re.M | re.S
)


def _text(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]]


def _push(state: StateBlock, kind: str, tag: str, start: int, end: int) -> Token:
    token = state.push(kind, tag, 0)
    token.map = [start, end]
    state.line = end
    return token


def _underline(state: StateBlock, line: int, _end: int, _silent: bool) -> bool:
    return state.sCount[line] >= state.blkIndent and bool(_UNDERLINE.fullmatch(_text(state, line)))


def _paragraph(state: StateBlock, start: int, end: int) -> None:
    """A paragraph or an underlined heading, in one pass over the lines."""

    def content() -> str:
        return state.getLines(start, line, state.blkIndent, False).strip(SPACE)

    def short_content() -> str:
        text = content()
        return text if len(text) <= LONG_TEXT and not text.startswith(CONTINUED) else ""

    outer, state.parentType = state.parentType, "paragraph"
    line, heading = start + 1, ""
    while line < state.lineMax and not state.isEmpty(line):
        if state.sCount[line] >= 0 and state.sCount[line] - state.blkIndent < 4:
            first = state.src[state.bMarks[line] + state.tShift[line]]
            if first in "-=" and line < end and _underline(state, line, end, True):
                heading = short_content() and ("h1" if first == "=" else "h2")
                if heading:
                    break
            in_math = first in "$\\" and _continues_math(short_content(), _text(state, line))
            if _table(state, line, state.lineMax, True) or (
                not in_math and _interrupts(state, line, state.lineMax)
            ):
                break
        line += 1
    kind = "heading" if heading else "paragraph"
    _push(state, kind, heading or "p", start, line + bool(heading)).content = content()
    state.parentType = outer


def _continues_math(paragraph: str, line: str) -> bool:
    """Whether the line belongs to a formula that was opened in the middle of the paragraph."""
    if line.startswith("\\begin") and paragraph.endswith(("$", "\\(", "\\[")):
        return True
    return paragraph.count("$$") % 2 == 1


def _interrupts(state: StateBlock, line: int, end: int) -> bool:
    for rule in _RULES.get(state.src[state.bMarks[line] + state.tShift[line]], ()):
        if rule is not _definition and rule(state, line, end, True):
            return True
    return False


def _is_long(state: StateBlock, line: int) -> bool:
    end = state.eMarks[line]
    return end - state.src.rfind("\n", 0, end) > LONG_TEXT


def _table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One token that holds the rows as text: markdown-it's own rule makes three for each cell."""
    if start + 2 > end or "|" not in (head := _text(state, start)) or head[0] == CONTINUED:
        return False
    ruler = start + 1
    if (
        not (width := len(tables.columns(_text(state, ruler))))
        or not 0 <= state.sCount[ruler] - state.blkIndent < 4
        or state.is_code_block(start)
        or _is_long(state, start)
        or _is_long(state, ruler)
        or len(tables.cells(head, width)) != width
    ):
        return False
    if not silent:
        outer, state.parentType = state.parentType, "table"
        line = start + 2
        while (
            line < end
            and not state.isEmpty(line)
            and 0 <= state.sCount[line] - state.blkIndent < 4
            and not _interrupts(state, line, end)
        ):
            line += 1
        state.parentType = outer
        token = _push(state, "table", "table", start, line)
        token.info, token.markup = head, _text(state, start + 1)
        token.meta["rows"] = [_text(state, row) for row in range(start + 2, line)]
    return True


def _math(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Display math over several lines, whose `-` and `=` must not be read as Markdown."""
    opener = _text(state, start)
    if not formulas.opens_block(opener) or state.is_code_block(start):
        return False
    if not silent:
        closer = formulas.closer_of(opener)
        line = start + 1
        while line < end and not state.isEmpty(line) and state.sCount[line] >= state.blkIndent:
            line += 1
            if closer in _text(state, line - 1):
                break
        token = _push(state, "math", "div", start, line)
        token.content = state.getLines(start, line, state.blkIndent, False).strip(SPACE)
    return True


def _fence(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    found = rules_block.fence(state, start, end, silent)
    if found and not silent:
        token = state.tokens[-1]
        token.meta["indent"] = state.sCount[start] - state.blkIndent
        token.meta["is_closed"] = (  # by a last line that is not part of the content
            token.content.count("\n") == state.line - start - 2
            and token.content[-1:] in "\n"
            and _text(state, state.line - 1).startswith(token.markup)
        )
    return found


def _footnote(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A paragraph of its own. CommonMark would read `[^2]: 报告` as a link's address."""
    found = FOOTNOTE.match(_text(state, start))
    if not found or not found[2] or state.is_code_block(start):
        return False
    if not silent:
        _paragraph(state, start, end)
    return True


def _details(state: StateBlock, start: int, _end: int, silent: bool) -> bool:
    """A line of `<details>`, `<summary>` and `</details>` tags. The builder pairs them."""
    if state.is_code_block(start) or _is_long(state, start):
        return False
    found = _DETAILS.fullmatch(_text(state, start))
    if found and not silent:
        token = _push(state, "details", "p", start, start + 1)
        token.content, token.meta = found[0].rstrip(), found.groupdict()
    return found is not None


def _definition(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Also notes where the lines after a definition may still become its title."""
    found = rules_block.reference(state, start, end, silent)
    if found:
        may_continue = _text(state, state.line).startswith(('"', "'", "("))
    else:
        at = state.bMarks[start] + state.tShift[start]
        may_continue = bool(_MAY_BE_DEFINITION.match(state.src, at))
    if may_continue and not any(map(state.isEmpty, range(start, state.lineMax))):
        state.env.setdefault("undecided", start)
    return found


_CONTAINERS = (rules_block.blockquote, rules_block.list_block)
_RULES: dict[str, tuple[Rule, ...]] = {
    **dict.fromkeys("`~", (_fence,)),
    **dict.fromkeys("*-", (rules_block.hr, rules_block.list_block)),
    **dict.fromkeys("+0123456789", (rules_block.list_block,)),
    **dict.fromkeys("$\\", (_math,)),
    "_": (rules_block.hr,),
    ">": (rules_block.blockquote,),
    "#": (rules_block.heading,),
    "<": (_details,),
    "[": (_footnote, _definition),
}


class _Parser(ParserBlock):
    def tokenize(self, state: StateBlock, startLine: int, endLine: int) -> None:
        if state.tokens and state.tokens[-1].type == "list_item_open":
            state.tokens[-1].meta["indent"] = state.blkIndent - state.listIndent
        line = startLine
        while line < endLine:
            state.line = line = state.skipEmptyLines(line)
            if line >= endLine or state.sCount[line] < state.blkIndent:
                break
            if state.sCount[line] - state.blkIndent >= 4:
                rules_block.code(state, line, endLine, False)
            elif not _table(state, line, endLine, False):
                for rule in _RULES.get(state.src[state.bMarks[line] + state.tShift[line]], ()):
                    too_deep = state.level >= MAX_DEPTH and rule in _CONTAINERS
                    if not too_deep and rule(state, line, endLine, False):
                        break
                else:
                    _paragraph(state, line, endLine)
            line = state.line


class Grammar(MarkdownIt):
    def normalizeLink(self, url: str) -> str:
        return links.normalize(url)

    def validateLink(self, url: str) -> bool:
        return links.may_link(url) or links.is_embedded(url)


_GRAMMAR = Grammar("js-default", {"inline_definitions": True})
_GRAMMAR.block = _Parser()
_GRAMMAR.block.ruler.disable("html_block")
_GRAMMAR.block.ruler.at("table", _table, {"alt": ["reference"]})
for _rule in (_math, _footnote, _details):
    _GRAMMAR.block.ruler.push(_rule.__name__, _rule, {"alt": ["reference", "blockquote"]})
_GRAMMAR.block.ruler.push("underline", _underline, {"alt": ["reference"]})


def parse_blocks(source: str) -> tuple[Token, int | None]:
    """The tree of blocks, and the first line that may still join a link definition."""
    env: dict[str, int] = {}
    root = Token("root", "", 1, children=[], map=[0, 0])
    stack = [root]
    for token in _GRAMMAR.block.parse(source, _GRAMMAR, env, []) or ():
        if token.nesting < 0:
            stack.pop()
        elif token.type == "inline":
            stack[-1].type, stack[-1].content = "heading", token.content
        else:
            children(stack[-1]).append(token)
            if token.nesting:
                stack.append(token)
    return root, env.get("undecided")


def children(token: Token) -> list[Token]:
    if token.children is None:
        token.children = []
    return token.children
